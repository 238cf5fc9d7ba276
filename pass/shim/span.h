// A view of an array or a string that can cross to Rust, where it is `Span`.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace pathprof {
using namespace llvm;

template <typename T> struct Span {
  const T *Data;
  size_t Length;

  ArrayRef<T> items() const { return {Data, Length}; }
  StringRef text() const { return {Data, Length}; }
};

using Bytes = Span<char>;

inline Bytes span(StringRef Text) { return {Text.data(), Text.size()}; }
template <typename T> Span<T> span(ArrayRef<T> Items) { return {Items.data(), Items.size()}; }

} // namespace pathprof
