//! nginx, built from source, is read while it runs, and one phase of its work is isolated.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use llvm_tests::{Decoded, Run, Sandbox};

/// Each of these runs once for a request, and returns before the response is sent.
const PARSES_URI: &str = "ngx_http_process_request_uri";
const OPENS_FILE: &str = "ngx_open_cached_file";

/// Leaves out every optional module, which also makes the build need no libraries.
const BUILD: &str = r#"
    cp -r "$SOURCES/nginx" source; cd source
    minimal=$(grep -oE -- '--without-http_[a-z_]+_module' auto/options | sort -u)
    CC='pathprof cc' CFLAGS=-O0 sh auto/configure --without-pcre --without-http-cache $minimal
    make -f objs/Makefile -j2 binary
    cd ..; mkdir html logs; echo hello > html/present; chmod -R a+rX ."#;

/// The master and its workers, which are killed together.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let script = format!("kill -KILL -- -{}", self.0.id());
        let _ = Command::new("bash").args(["-c", &script]).status();
        let _ = self.0.wait();
    }
}

#[test]
fn one_phase_of_a_running_server_can_be_isolated() {
    let sandbox = Sandbox::new();
    let sources = pathprof_workloads::crate_sources("nginx-src", "1.28.5").unwrap();
    sandbox.shell(BUILD).env("SOURCES", sources).succeeds();
    let (server, address) = start(&sandbox);

    request(address, "/present", 60, "200 OK");
    sandbox.pathprof().args(["merge", "llvmprof.out", "-o", "snapshot.out"]).succeeds();
    request(address, "/absent", 40, "404 Not Found");

    let first = sandbox.decode(&["snapshot.out"]);
    let second = sandbox.decode(&["--since", "snapshot.out"]);
    assert_eq!(first.function(PARSES_URI).calls(), 60);
    assert_eq!(second.function(PARSES_URI).calls(), 40);
    assert_eq!(second.function(OPENS_FILE).calls(), 40);
    assert!(paths_of(&first, OPENS_FILE).is_disjoint(&paths_of(&second, OPENS_FILE)));
    assert_eq!(first.function("ngx_init_cycle").calls(), 1);
    assert!(second.functions_named("ngx_init_cycle").is_empty());

    drop(server);
    let whole = sandbox.decode(&[]);
    assert_eq!(whole.function(PARSES_URI).calls(), 100);
    assert_eq!(whole.incomplete, []);
}

/// Started as root, nginx drops its workers' privileges, so that they cannot open the profile.
fn start(sandbox: &Sandbox) -> (Server, SocketAddr) {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    let settings = format!(
        "daemon off; worker_processes 3; events {{}}
         http {{ server {{ listen {address} reuseport; root html; }} }}"
    );
    sandbox.write("conf/nginx.conf", settings);
    let mut nginx = sandbox.command(sandbox.path("source/objs/nginx"));
    let mut server = Server(nginx.arg("-p").arg(sandbox.dir()).process_group(0).spawn().unwrap());
    // It writes this once it is listening.
    while !sandbox.path("logs/nginx.pid").exists() {
        assert_eq!(server.0.try_wait().unwrap(), None, "nginx stopped");
        std::thread::sleep(Duration::from_millis(20));
    }
    (server, address)
}

fn request(address: SocketAddr, path: &str, times: u32, status: &str) {
    for _ in 0..times {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{response}");
    }
}

fn paths_of<'a>(profile: &'a Decoded, function: &str) -> BTreeSet<&'a str> {
    profile.function(function).paths.iter().map(|path| path.id.as_str()).collect()
}
