// The oracle: runs one operation at a time and prints the events that it
// raises. The three errors come from the hardware's flags, and the other events
// from their definitions. It must share no code with fpsentry.
//
// Each line on stderr is `OPERATION EVENT`, or `0 lane` where a lane starts.

#ifndef FPSENTRY_TEST_ORACLE_ORACLE_H
#define FPSENTRY_TEST_ORACLE_ORACLE_H

#define ORACLE
#include "Program.h"

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <limits>
#include <vector>

namespace oracle {

/// Holds every value of the other types exactly.
using Wide = long double;
using Operands = std::initializer_list<Wide>;

struct Format {
  int Precision, MinExponent, MaxExponent;
};
constexpr Format formatOf(f16) { return {11, -14, 15}; }
constexpr Format formatOf(f32) { return {24, -126, 127}; }
constexpr Format formatOf(f64) { return {53, -1022, 1023}; }
constexpr Format formatOf(f80) { return {64, -16382, 16383}; }

inline const int Buffered = std::setvbuf(stderr, nullptr, _IOFBF, BUFSIZ);

inline void raiseIf(bool Condition, int Id, const char *Event) {
  if (Condition)
    std::fprintf(stderr, "%d %s\n", Id, Event);
}

inline void startLane() { raiseIf(true, 0, "lane"); }

inline bool anyNan(Operands In) {
  return std::any_of(In.begin(), In.end(), [](Wide X) { return std::isnan(X); });
}

inline bool allFinite(Operands In) {
  return std::all_of(In.begin(), In.end(), [](Wide X) { return std::isfinite(X); });
}

template <typename T>
struct Outcome {
  T Value;
  int Flags;
};

template <typename Operation>
auto execute(Operation Run) {
  std::feclearexcept(FE_ALL_EXCEPT);
  auto Value = Run();
  return Outcome<decltype(Value)>{Value, std::fetestexcept(FE_ALL_EXCEPT)};
}

/// The events that follow from the size of a computed result.
inline void judgeResult(int Id, Format F, Wide Result, Operands In) {
  raiseIf(!allFinite(In) && !std::isfinite(Result), Id, "propagation");
  if (!std::isfinite(Result) || Result == 0)
    return;
  int Exponent = std::ilogb(Result);
  int Zone = (F.MaxExponent - F.MinExponent + 1) * 5 / 100;
  raiseIf(Exponent < F.MinExponent, Id, "underflow");
  raiseIf(Exponent >= F.MinExponent && Exponent < F.MinExponent + Zone, Id, "near-underflow");
  raiseIf(Exponent > F.MaxExponent - Zone, Id, "near-overflow");
}

template <typename T>
T judge(int Id, Outcome<T> Out, Operands In) {
  raiseIf(anyNan(In), Id, "nan-input");
  raiseIf(Out.Flags & FE_INVALID, Id, "invalid");
  raiseIf(Out.Flags & FE_DIVBYZERO, Id, "divide-by-zero");
  raiseIf(Out.Flags & FE_OVERFLOW, Id, "overflow");
  raiseIf(Out.Value == 0 && (Out.Flags & FE_UNDERFLOW), Id, "underflow");
  judgeResult(Id, formatOf(T()), Out.Value, In);
  return Out.Value;
}

template <typename T>
T add(int Id, T A, T B) {
  T Sum = judge(Id, execute([&]() -> T { return A + B; }), {A, B});
  if (allFinite({A, B, Sum}) && Sum != 0) {
    int Lost = std::ilogb(std::max(std::fabs(Wide(A)), std::fabs(Wide(B)))) - std::ilogb(Wide(Sum));
    raiseIf(Lost > 2 * formatOf(T()).Precision / 3, Id, "cancellation");
  }
  return Sum;
}

template <typename T>
T sub(int Id, T A, T B) { return add<T>(Id, A, -B); }

template <typename T>
T mul(int Id, T A, T B) {
  return judge(Id, execute([&]() -> T { return A * B; }), {A, B});
}

template <typename T>
T div(int Id, T A, T B) {
  return judge(Id, execute([&]() -> T { return A / B; }), {A, B});
}

/// A product and a sum that the compiler may contract. The product then waits
/// for the addend, which is why all three operands come together.
template <typename T>
T separate(int ProductId, int SumId, T A, T B, T C) {
  return add(SumId, mul(ProductId, A, B), C);
}

/// The same with one rounding. Only the default events have a meaning here.
template <typename T>
T fused(int ProductId, int SumId, T A, T B, T C) {
  auto Product = execute([&] { return A * B; });
  auto Sum = execute([&] { return std::fma(A, B, C); });
  if (std::isfinite(Sum.Value))
    Product.Flags &= ~FE_OVERFLOW;
  Sum.Flags &= ~Product.Flags;
  judge(ProductId, Product, {A, B});
  return judge(SumId, Sum, {Product.Value, C});
}

/// Each sum has a bit of $ORACLE_SEPARATE, in the order in which they first run.
template <typename T>
T either(int ProductId, int SumId, T A, T B, T C) {
  static const long Separate = std::atol(std::getenv("ORACLE_SEPARATE"));
  static std::vector<int> Sums;
  size_t Bit = std::find(Sums.begin(), Sums.end(), SumId) - Sums.begin();
  if (Bit == Sums.size()) {
    Sums.push_back(SumId);
    raiseIf(true, SumId, "choice");
  }
  return (Separate >> Bit & 1 ? separate<T> : fused<T>)(ProductId, SumId, A, B, C);
}

/// A term of a sum that may be added in any order.
template <typename T>
void term(int Id, T X) {
  raiseIf(std::isnan(X), Id, "nan-term");
  raiseIf(std::isinf(X), Id, "infinite-term");
  raiseIf(std::isfinite(X) && std::ilogb(X) > formatOf(T()).MaxExponent - 10, Id, "great-term");
}

template <typename... T>
auto call(int Id, std::common_type_t<T...> (*Function)(T...), T... In) {
  return judge(Id, execute([&] { return Function(In...); }), {In...});
}

template <typename To, typename From>
To narrow(int Id, From A) {
  return judge(Id, execute([&] { return static_cast<To>(A); }), {A});
}

/// The result is a copy of an operand, so `fmax(-inf, x)` raises nothing
/// whatever number x is.
template <typename T>
T pick(int Id, T Result, T A, T B) {
  raiseIf(anyNan({A, B}), Id, "nan-swallowed");
  return Result;
}

template <typename T>
T fmin(int Id, T A, T B) { return pick(Id, std::fmin(A, B), A, B); }
template <typename T>
T fmax(int Id, T A, T B) { return pick(Id, std::fmax(A, B), A, B); }
template <typename T>
T min(int Id, T A, T B) { return pick(Id, std::min(A, B), A, B); }
template <typename T>
T max(int Id, T A, T B) { return pick(Id, std::max(A, B), A, B); }

/// \p IsExact is for == and !=, unless against a literal zero or infinity.
template <typename Relation>
bool compare(int Id, Relation Holds, bool IsExact, Wide A, Wide B) {
  raiseIf(anyNan({A, B}), Id, "nan-swallowed");
  raiseIf(IsExact, Id, "exact-compare");
  return Holds(A, B);
}

template <typename Integer>
Integer cast(int Id, Wide A) {
  using Limits = std::numeric_limits<Integer>;
  bool Fits = std::trunc(A) >= Limits::min() && std::trunc(A) <= Limits::max();
  raiseIf(!Fits, Id, "invalid-cast");
  return Fits ? static_cast<Integer>(A) : 0;
}

} // namespace oracle

#endif
