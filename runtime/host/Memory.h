// Allocation for the host runtime. It uses neither malloc nor operator new: a
// finding may come in a signal handler that interrupted them, and the program
// may bring its own, which may be checked code.

#ifndef FPSENTRY_RUNTIME_HOST_MEMORY_H
#define FPSENTRY_RUNTIME_HOST_MEMORY_H

#include <stddef.h>

namespace fpsentry::host {

/// Zeroed memory that is never freed. It takes no lock.
void *allocateBytes(size_t Size);

template <typename T> T *allocate(size_t Count = 1) {
  return static_cast<T *>(allocateBytes(Count * sizeof(T)));
}

const char *copyOf(const char *Text);

/// A list of nodes that are linked through Next, latest first. It only grows,
/// so it needs no lock, and a fork at any moment leaves it whole.
template <typename T> class List {
public:
  struct Iterator {
    T *At;
    T &operator*() const { return *At; }
    void operator++() { At = At->Next; }
    bool operator!=(Iterator Other) const { return At != Other.At; }
  };

  T *first() const { return __atomic_load_n(&Head, __ATOMIC_ACQUIRE); }
  Iterator begin() const { return {first()}; }
  Iterator end() const { return {nullptr}; }

  T &add(const T &Value) {
    T *Node = allocate<T>();
    *Node = Value;
    Node->Next = first();
    while (!__atomic_compare_exchange_n(&Head, &Node->Next, Node, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
    return *Node;
  }

private:
  T *Head = nullptr;
};

} // namespace fpsentry::host

#endif
