//! Calls that wait for a descriptor or a child process.
//!
//! Any of them can end another's wait: a write feeds a reader, and a read makes room for a
//! writer. So a thread that is blocked in one takes the lag of the last thread to make one. If
//! only the outside world answers, there is no such thread, and the wait counts as a sleep.

use std::ffi::c_int;

use pathprof_delays::WaitChannel;

use crate::real::interpose;
use crate::thread::{self, will_wake};

/// A result of 0 is the end of the file, which another thread may have caused.
fn transfer<T: Copy + PartialOrd + Default>(call: impl FnOnce() -> T) -> T {
    will_wake(WaitChannel::IO);
    thread::wait(&[WaitChannel::IO], call, |result| result >= T::default())
}

/// A result of 0 is a timeout.
fn watch(call: impl FnOnce() -> c_int) -> c_int {
    thread::wait(&[WaitChannel::IO], call, |ready| ready > 0)
}

interpose! {
    read(fd, buffer, size) -> isize = |next| transfer(next);
    __read_chk(fd, buffer, size, room) -> isize = |next| transfer(next);
    readv(fd, buffers, count) -> isize = |next| transfer(next);
    recv(fd, buffer, size, flags) -> isize = |next| transfer(next);
    __recv_chk(fd, buffer, size, room, flags) -> isize = |next| transfer(next);
    recvfrom(fd, buffer, size, flags, peer, peer_size) -> isize = |next| transfer(next);
    __recvfrom_chk(fd, buffer, size, room, flags, peer, peer_size) -> isize = |next| transfer(next);
    recvmmsg(fd, messages, count, flags, time) -> c_int = |next| transfer(next);
    recvmsg(fd, message, flags) -> isize = |next| transfer(next);
    eventfd_read(fd, value) -> c_int = |next| transfer(next);
    write(fd, buffer, size) -> isize = |next| transfer(next);
    writev(fd, buffers, count) -> isize = |next| transfer(next);
    send(fd, buffer, size, flags) -> isize = |next| transfer(next);
    sendto(fd, buffer, size, flags, peer, peer_size) -> isize = |next| transfer(next);
    sendmmsg(fd, messages, count, flags) -> c_int = |next| transfer(next);
    sendmsg(fd, message, flags) -> isize = |next| transfer(next);
    eventfd_write(fd, value) -> c_int = |next| transfer(next);
    connect(fd, peer, peer_size) -> c_int = |next| transfer(next);
    accept(fd, peer, peer_size) -> c_int = |next| transfer(next);
    accept4(fd, peer, peer_size, flags) -> c_int = |next| transfer(next);

    poll(fds, count, time) -> c_int = |next| watch(next);
    ppoll(fds, count, time, mask) -> c_int = |next| watch(next);
    __poll_chk(fds, count, time, room) -> c_int = |next| watch(next);
    __ppoll_chk(fds, count, time, mask, room) -> c_int = |next| watch(next);
    select(count, reads, writes, errors, time) -> c_int = |next| watch(next);
    pselect(count, reads, writes, errors, time, mask) -> c_int = |next| watch(next);
    epoll_wait(fd, events, count, time) -> c_int = |next| watch(next);
    epoll_pwait(fd, events, count, time, mask) -> c_int = |next| watch(next);
    epoll_pwait2(fd, events, count, time, mask) -> c_int = |next| watch(next);
    wait(status) -> c_int = |next| watch(next);
    waitpid(pid, status, options) -> c_int = |next| watch(next);
    wait3(status, options, usage) -> c_int = |next| watch(next);
    waitid(kind, id, info, options) -> c_int = |next| transfer(next);
    system(command) -> c_int = |next| transfer(next);
    pclose(stream) -> c_int = |next| transfer(next);
    wait4(pid, status, options, usage) -> c_int = |next| watch(next);
}
