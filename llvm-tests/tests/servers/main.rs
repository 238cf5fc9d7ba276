//! Real servers, built from their packages' sources, serve a known number of requests on loopback.
//!
//! The slow ones are ignored here, and `cargo xtask test-servers` runs them.

mod memcached;
mod nginx;
mod postgres;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use llvm_tests::{Run, Sandbox, artefacts};

const CLIENTS: u64 = 4;
const PATIENCE: Duration = Duration::from_secs(120);
/// In the sandbox, what servers print.
const LOG: &str = "server.log";

/// Runs `script` in a copy of a Debian source package, and returns the folder that it installed
/// into, `$PREFIX`. That is kept for as long as the plugin and the runtime stay the same.
fn installed(package: &str, script: &str) -> PathBuf {
    let mut key = crc32fast::Hasher::new();
    key.update(script.as_bytes());
    for library in [artefacts::plugin(), artefacts::runtime()] {
        key.update(&fs_err::read(library).unwrap());
    }
    let kept = pathprof_workloads::cache_dir().join(format!("{package}-{:08x}", key.finalize()));
    if !kept.exists() {
        let tarball = pathprof_workloads::debian_tarball(package).unwrap();
        let sandbox = Sandbox::new();
        let script = format!(
            r#"export CC='pathprof cc' CFLAGS=-O0 PREFIX=$PWD/installed
            tar --strip-components=1 -xf "$TARBALL"; {script}
            mv "$PREFIX" "$KEPT.partial"; mv "$KEPT.partial" "$KEPT""#
        );
        let mut bash = sandbox.shell_through(sandbox.command("bash"), &script);
        bash.env("TARBALL", tarball).env("KEPT", &kept).succeeds();
    }
    kept
}

/// A folder that any user may write in, with a copy of an installation.
fn sandbox_with(installation: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell(r#"cp -RT "$FROM" .; chmod -R a+rwX ."#).env("FROM", installation).succeeds();
    sandbox
}

fn free_address() -> SocketAddr {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap()
}

fn connect(address: SocketAddr) -> Option<TcpStream> {
    let stream = TcpStream::connect(address).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_nodelay(true).unwrap();
    Some(stream)
}

fn in_each_client(client: impl Fn() + Sync) {
    std::thread::scope(|scope| (0..CLIENTS).for_each(|_| drop(scope.spawn(&client))));
}

/// A negative number names a process group.
fn signal(name: &str, process: i64) {
    let _ = Command::new("bash").args(["-c", &format!("kill -{name} -- {process}")]).status();
}

/// Everything that a server started, which is killed when this is dropped.
struct Server {
    first: Child,
    log: PathBuf,
}

impl Server {
    fn start(sandbox: &Sandbox, command: &mut Command) -> Self {
        let log = sandbox.path(LOG);
        let file = std::fs::File::options().create(true).append(true).open(&log).unwrap();
        command.stdout(file.try_clone().unwrap()).stderr(file).process_group(0);
        Self { first: command.spawn().unwrap(), log }
    }

    fn log(&self) -> String {
        fs_err::read_to_string(&self.log).unwrap()
    }

    fn children(&self) -> Vec<i64> {
        let listing = format!("/proc/{0}/task/{0}/children", self.first.id());
        let listing = std::fs::read_to_string(listing).unwrap_or_default();
        listing.split_whitespace().map(|child| child.parse().unwrap()).collect()
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            let is_alive = self.first.try_wait().unwrap().is_none();
            assert!(is_alive && start.elapsed() < PATIENCE, "gave up waiting:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.first.try_wait().is_ok_and(|status| status.is_none()) {
            // PostgreSQL's workers each lead a group of their own.
            let children = self.children();
            signal("KILL", -i64::from(self.first.id()));
            let is_alive = |child: &i64| Path::new(&format!("/proc/{child}")).exists();
            children.into_iter().filter(is_alive).for_each(|child| signal("KILL", child));
            let _ = self.first.wait();
        }
    }
}

/// Each function was called as often as is given, and neither the profile nor the runtime says that
/// anything was lost.
#[track_caller]
fn assert_calls(sandbox: &Sandbox, expected: &[(&str, u64)]) {
    let choices = expected.iter().flat_map(|(function, _)| ["--function", function]);
    let profile = sandbox.decode(&choices.collect::<Vec<_>>());
    for &(function, calls) in expected {
        assert_eq!(profile.function(function).calls(), calls, "{function}");
    }
    assert_eq!(profile.incomplete, []);
    let log = sandbox.read(LOG);
    assert!(!log.contains("pathprof:"), "{log}");
    let bytes = fs_err::metadata(sandbox.path("llvmprof.out")).unwrap().len();
    println!("{expected:?}, in a profile of {bytes} bytes");
}
