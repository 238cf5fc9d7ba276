//! memcached: four threads in one process, which drops its privileges.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;

use llvm_tests::Sandbox;

use crate::{CLIENTS, Server, assert_calls, connect, free_address, in_each_client};

const BUILD: &str = r#"
    test -e configure || { echo 'm4_define([VERSION_NUMBER], [0])' > version.m4; autoreconf --install; }
    ./configure --prefix="$PREFIX" --disable-docs --disable-coverage
    make -j $(nproc) memcached CFLAGS='-O0 -pthread -w'; install -D memcached "$PREFIX/bin/memcached""#;

const PAIRS: u64 = 2_500;

#[test]
#[ignore = "cargo xtask test-servers runs it"]
fn every_command_is_counted_across_a_kill() {
    let sandbox = crate::sandbox_with(&crate::installed("memcached", BUILD));
    for life in 1..=2 {
        let (server, address) = start(&sandbox);
        in_each_client(|| set_and_get(address));
        let pairs = life * CLIENTS * PAIRS;
        let expected = [("process_command_ascii", 2 * pairs), ("process_update_command", pairs)];
        assert_calls(&sandbox, &expected);
        drop(server);
        assert_calls(&sandbox, &expected);
    }
}

fn start(sandbox: &Sandbox) -> (Server, SocketAddr) {
    let address = free_address();
    let mut memcached = sandbox.command(sandbox.path("bin/memcached"));
    memcached.args(["--user=nobody", "--threads=4", "--listen", &address.to_string()]);
    let mut server = Server::start(sandbox, &mut memcached);
    server.wait_until(|_| connect(address).is_some());
    (server, address)
}

fn set_and_get(address: SocketAddr) {
    let mut stream = BufReader::new(connect(address).unwrap());
    for key in 0..PAIRS {
        let mut reply = String::new();
        stream.get_mut().write_all(format!("set {key} 0 0 1 \r\nx\r\n").as_bytes()).unwrap();
        stream.read_line(&mut reply).unwrap();
        stream.get_mut().write_all(format!("get {key}\r\n").as_bytes()).unwrap();
        for _ in 0..3 {
            stream.read_line(&mut reply).unwrap();
        }
        assert_eq!(reply, format!("STORED\r\nVALUE {key} 0 1\r\nx\r\nEND\r\n"));
    }
}
