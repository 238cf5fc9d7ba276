//! Locks, condition variables, barriers, semaphores, futexes and sleeps.

use std::ffi::{c_int, c_long, c_uint};

use pathprof_delays::WaitChannel;

use crate::real::{Word, call_next, interpose};
use crate::thread::{catch_up, wait, will_wake};

fn release<T>(object: Word, call: impl FnOnce() -> T) -> T {
    will_wake(WaitChannel::of(object));
    call()
}

fn acquire(object: Word, call: impl FnOnce() -> c_int) -> c_int {
    wait(&[WaitChannel::of(object)], call, |status| status == 0)
}

/// Most locks are free, and trying first saves reading the clock twice.
fn lock(mutex: Word, call: impl FnOnce() -> c_int) -> c_int {
    catch_up(2 * WaitChannel::of(mutex).index());
    match call_next!(pthread_mutex_trylock(mutex) -> c_int) {
        status @ (0 | libc::EOWNERDEAD) => status,
        _ => acquire(mutex, call),
    }
}

/// The wait lets go of the mutex, and may then be held up by whoever has it next.
fn wait_for_condition(condition: Word, mutex: Word, call: impl FnOnce() -> c_int) -> c_int {
    will_wake(WaitChannel::of(mutex));
    wait(&[WaitChannel::of(condition), WaitChannel::of(mutex)], call, |status| status == 0)
}

/// A sleep takes as long in the sped-up program, so delay that builds up during it is owed.
fn pause<T>(call: impl FnOnce() -> T) -> T {
    catch_up(0);
    let result = call();
    catch_up(0);
    result
}

fn futex(word: Word, operation: c_int, call: impl FnOnce() -> c_long) -> c_long {
    match operation & !(libc::FUTEX_PRIVATE_FLAG | libc::FUTEX_CLOCK_REALTIME) {
        libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET | libc::FUTEX_LOCK_PI => {
            wait(&[WaitChannel::of(word)], call, |status| status == 0)
        }
        _ => release(word, call),
    }
}

interpose! {
    pthread_mutex_lock(mutex) -> c_int = |next| lock(mutex, next);
    pthread_mutex_timedlock(mutex, time) -> c_int = |next| acquire(mutex, next);
    pthread_mutex_clocklock(mutex, clock, time) -> c_int = |next| acquire(mutex, next);
    pthread_mutex_unlock(mutex) -> c_int = |next| release(mutex, next);

    pthread_rwlock_rdlock(lock) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_wrlock(lock) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_timedrdlock(lock, time) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_timedwrlock(lock, time) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_clockrdlock(lock, clock, time) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_clockwrlock(lock, clock, time) -> c_int = |next| acquire(lock, next);
    pthread_rwlock_unlock(lock) -> c_int = |next| release(lock, next);

    pthread_cond_wait(condition, mutex) -> c_int =
        |next| wait_for_condition(condition, mutex, next);
    pthread_cond_timedwait(condition, mutex, time) -> c_int =
        |next| wait_for_condition(condition, mutex, next);
    pthread_cond_clockwait(condition, mutex, clock, time) -> c_int =
        |next| wait_for_condition(condition, mutex, next);
    pthread_cond_signal(condition) -> c_int = |next| release(condition, next);
    pthread_cond_broadcast(condition) -> c_int = |next| release(condition, next);

    pthread_barrier_wait(barrier) -> c_int =
        |next| release(barrier, || wait(&[WaitChannel::of(barrier)], next, |status| status <= 0));

    sem_wait(semaphore) -> c_int = |next| acquire(semaphore, next);
    sem_timedwait(semaphore, time) -> c_int = |next| acquire(semaphore, next);
    sem_clockwait(semaphore, clock, time) -> c_int = |next| acquire(semaphore, next);
    sem_post(semaphore) -> c_int = |next| release(semaphore, next);

    // glibc's C11 threads do not go through the exported pthread functions.
    mtx_lock(mutex) -> c_int = |next| acquire(mutex, next);
    mtx_timedlock(mutex, time) -> c_int = |next| acquire(mutex, next);
    mtx_unlock(mutex) -> c_int = |next| release(mutex, next);
    cnd_wait(condition, mutex) -> c_int = |next| wait_for_condition(condition, mutex, next);
    cnd_timedwait(condition, mutex, time) -> c_int =
        |next| wait_for_condition(condition, mutex, next);
    cnd_signal(condition) -> c_int = |next| release(condition, next);
    cnd_broadcast(condition) -> c_int = |next| release(condition, next);

    sleep(seconds) -> c_uint = |next| pause(next);
    usleep(time) -> c_int = |next| pause(next);
    nanosleep(time, left) -> c_int = |next| pause(next);
    clock_nanosleep(clock, flags, time, left) -> c_int = |next| pause(next);

    // How Rust's standard library, parking_lot and C++'s atomic waits reach the kernel.
    syscall(number, a, b, c, d, e, f) -> c_long =
        |next| if number as c_long == libc::SYS_futex { futex(a, b as c_int, next) } else { next() };
}
