// A generator that changes thread and frees itself, and a long run of symmetric transfers.
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <thread>

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { abort(); }
  };
  std::coroutine_handle<> handle;
};

struct TransferTo {
  std::coroutine_handle<> &other;
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return other; }
  void await_resume() {}
};

// The coroutine runs to its end, and its frame is freed, before await_suspend returns.
struct FinishElsewhere {
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> self) { std::thread([=] { self.resume(); }).join(); }
  void await_resume() {}
};

static volatile long steps;

__attribute__((noinline)) void step() { steps = steps + 1; }

// Suspends 1 + 10 + 1 times.
Task generate() {
  for (int i = 0; i < 30; i++) {
    if (i % 3 == 0)
      co_await std::suspend_always{};
    step();
  }
  co_await FinishElsewhere{};
  step();
}

Task volley(std::coroutine_handle<> &other, long turns) {
  for (long i = 0; i < turns; i++)
    co_await TransferTo{other};
}

int main() {
  std::coroutine_handle<> generator = generate().handle;
  for (int i = 0; i < 11; i++)
    std::thread([=] { generator.resume(); }).join();

  std::coroutine_handle<> first, second;
  first = volley(second, TURNS).handle;
  second = volley(first, TURNS).handle;
  first.resume();
  second.destroy();
  printf("%ld\n", steps);
}
