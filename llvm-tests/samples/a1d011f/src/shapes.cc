// Inlined code, from this file and from the standard library, and an exception.
#include <algorithm>

static volatile int sink;

namespace shapes {
template <typename T> struct Box {
  T width, height;

  void check() const {
    if (width == height)
      throw width;
  }

  __attribute__((noinline)) bool has_side(T side) const {
    check();
    const T sides[] = {width, height};
    return std::any_of(sides, sides + 2, [&](T it) { return sink = it == side; });
  }
};
} // namespace shapes

int main() {
  for (int n = 0; n < 30; n++) {
    try {
      shapes::Box<int>{n % 3, n % 5}.has_side(n % 2);
    } catch (int) {
      sink = 0;
    }
  }
}
