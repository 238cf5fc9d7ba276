//! nginx: forked workers that drop their privileges. It is read while it runs.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::SocketAddr;

use llvm_tests::{Decoded, Run, Sandbox};

use crate::{CLIENTS, Server, assert_calls, connect, free_address, in_each_client, signal};

const WORKERS: usize = 3;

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

#[test]
fn one_phase_can_be_isolated_and_killed_workers_lose_nothing() {
    let sandbox = Sandbox::new();
    let sources = pathprof_workloads::crate_sources("nginx-src", "1.28.5").unwrap();
    sandbox.shell(BUILD).env("SOURCES", sources).succeeds();
    let (mut server, address) = start(&sandbox);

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

    // The master forks a worker in place of each one that dies.
    let killed = server.children();
    killed.iter().for_each(|&worker| signal("KILL", worker));
    server.wait_until(|server| {
        server.children().iter().filter(|worker| !killed.contains(worker)).count() == WORKERS
    });
    in_each_client(|| request(address, "/present", 250, "200 OK"));

    drop(server);
    let requests = 100 + CLIENTS * 250;
    assert_calls(&sandbox, &[(PARSES_URI, requests), (OPENS_FILE, requests)]);
}

/// Started as root, nginx drops its workers' privileges, so that they cannot open the profile.
fn start(sandbox: &Sandbox) -> (Server, SocketAddr) {
    let address = free_address();
    let settings = format!(
        "daemon off; worker_processes {WORKERS}; events {{}}
         http {{ server {{ listen {address} reuseport; root html; }} }}"
    );
    sandbox.write("conf/nginx.conf", settings);
    let mut nginx = sandbox.command(sandbox.path("source/objs/nginx"));
    let mut server = Server::start(sandbox, nginx.arg("-p").arg(sandbox.dir()));
    server.wait_until(|server| server.children().len() == WORKERS);
    (server, address)
}

fn request(address: SocketAddr, path: &str, times: u32, status: &str) {
    for _ in 0..times {
        let mut stream = connect(address).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{response}");
    }
}

fn paths_of<'a>(profile: &'a Decoded, function: &str) -> BTreeSet<&'a str> {
    profile.function(function).paths.iter().map(|path| path.id.as_str()).collect()
}
