// What the programs of kinds.py see, beside Program.h.

#ifndef FPSENTRY_TEST_ORACLE_KINDS_H
#define FPSENTRY_TEST_ORACLE_KINDS_H

#include <cerrno>
#include <complex>

using Pairf32 = _Complex float;
using Pairf64 = _Complex double;

template <typename T>
T peek(const T *Row, const int *At) { return Row[*At]; }
template <typename T>
T take(const T *Row, int *At) { return Row[(*At)++]; }
template <typename T>
const T *placeOf(const T *Row, int &At) { return Row + At++; }

template <typename T>
T unseenPeek(const T *Row, const int *At) {
  T (*volatile Callee)(const T *, const int *) = peek<T>;
  return Callee(Row, At);
}

template <typename T>
struct Reader {
  T next() { return take(Row, &At); }
  const T &operator[](int Index) const { return Row[Index]; }
  const T *Row;
  int At;
};

#endif
