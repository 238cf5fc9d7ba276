//! PostgreSQL: a forked worker for each connection, errors by `longjmp`, and a loaded library.

use std::io::{BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use llvm_tests::{Run, Sandbox};

use crate::{CLIENTS, Server, assert_calls, connect, free_address, in_each_client, signal};

const BUILD: &str = r#"
    ./configure --prefix="$PREFIX" --without-readline --without-zlib --without-icu --disable-rpath
    make -C src/backend generated-headers
    for part in backend backend/snowball timezone pl/plpgsql bin/initdb interfaces/libpq; do
      make -j $(nproc) -C src/$part install
    done"#;

const NOBODY: u32 = 65534;
const READY: &str = "ready to accept connections";
const CONNECTIONS: u64 = 10;
const QUERIES: u64 = 25;

#[test]
#[ignore = "cargo xtask test-servers runs it"]
fn every_query_is_counted_across_a_killed_worker() {
    let sandbox = crate::sandbox_with(&crate::installed("postgresql-15", BUILD));
    let mut initdb = as_user(&sandbox, "initdb");
    initdb.args(["-D", "data", "-U", "test", "--no-sync", "--no-locale", "--auth=trust"]);
    initdb.env("LLVMPROF_OUTPUT", sandbox.path("initdb.out")).succeeds();

    let address = free_address();
    let mut postgres = as_user(&sandbox, "postgres");
    postgres
        .args(["-D", "data", "-F", "-k", "", "-h", "127.0.0.1"])
        .arg(format!("-p{}", address.port()));
    let mut server = Server::start(&sandbox, &mut postgres);
    server.wait_until(|server| server.log().contains(READY));

    // A query that fails leaves `exec_simple_query` by `longjmp`, so only its parsing is counted.
    let expected = |times: u64, more: u64| {
        let connections = times * CLIENTS * CONNECTIONS;
        [
            ("exec_simple_query", connections * (QUERIES + 1) + more),
            ("drandom", connections * QUERIES + more),
            ("plpgsql_inline_handler", connections),
        ]
    };
    in_each_client(|| work(address));
    assert_calls(&sandbox, &expected(1, 0));

    // The server answers a worker's death by ending all the others, and recovering.
    let mut victim = Connection::open(address);
    assert!(victim.query("select random()"));
    signal("KILL", victim.worker.into());
    server.wait_until(|server| server.log().matches(READY).count() == 2);
    in_each_client(|| work(address));

    signal("INT", server.first.id().into());
    assert!(server.first.wait().unwrap().success(), "{}", server.log());
    assert_calls(&sandbox, &expected(2, 1));
}

/// PostgreSQL refuses to run as root.
fn as_user(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = sandbox.command(sandbox.path("bin").join(program));
    command.env("LD_LIBRARY_PATH", sandbox.path("lib"));
    command.env("LLVMPROF_OUTPUT", sandbox.path("llvmprof.out"));
    if fs_err::metadata("/proc/self").unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn work(address: SocketAddr) {
    for _ in 0..CONNECTIONS {
        let mut connection = Connection::open(address);
        assert!(!connection.query("select 1 / 0"));
        assert!(connection.query("do $$ begin null; end $$"));
        assert!((0..QUERIES).all(|_| connection.query("select random()")));
    }
}

/// Just enough of version 3 of the wire protocol.
struct Connection {
    stream: BufReader<TcpStream>,
    worker: u32,
}

impl Connection {
    fn open(address: SocketAddr) -> Self {
        let mut connection = Self { stream: BufReader::new(connect(address).unwrap()), worker: 0 };
        assert!(connection.exchange(b"", b"\0\x03\0\0user\0test\0database\0postgres\0\0"));
        connection
    }

    /// Whether it succeeded.
    fn query(&mut self, sql: &str) -> bool {
        self.exchange(b"Q", format!("{sql}\0").as_bytes())
    }

    /// Sends a message, and reads until the worker is ready for the next.
    fn exchange(&mut self, kind: &[u8], body: &[u8]) -> bool {
        let length = (4 + body.len() as u32).to_be_bytes();
        self.stream.get_mut().write_all(&[kind, &length, body].concat()).unwrap();
        let mut succeeded = true;
        loop {
            let mut header = [0; 5];
            self.stream.read_exact(&mut header).unwrap();
            let [kind, length @ ..] = header;
            let mut body = vec![0; u32::from_be_bytes(length) as usize - 4];
            self.stream.read_exact(&mut body).unwrap();
            match kind {
                b'K' => self.worker = u32::from_be_bytes(*body.first_chunk().unwrap()),
                b'E' => succeeded = false,
                b'Z' => return succeeded,
                _ => {}
            }
        }
    }
}
