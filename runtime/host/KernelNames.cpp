#include "runtime/host/KernelNames.h"

#include "runtime/host/Memory.h"

#include <stdlib.h>
#include <string.h>

namespace fpsentry::host {

namespace {
struct KernelName {
  KernelName *Next;
  uint32_t Number;
  const char *Text;
};
} // namespace

static constexpr uint64_t KernelMask = (1U << KernelBits) - 1;

static List<KernelName> Names;

uint32_t numberKernel(const char *Name) {
  static uint64_t Count;
  uint64_t Next = __atomic_add_fetch(&Count, 1, __ATOMIC_RELAXED);
  return Names
      .add(
          {nullptr, Next <= KernelMask ? static_cast<uint32_t>(Next) : 0, Name})
      .Number;
}

static const char *stampedName(uint64_t Stamp) {
  for (const KernelName &Name : Names)
    if (Name.Number != 0 && Name.Number == (Stamp & KernelMask))
      return Name.Text;
  return nullptr;
}

/// In a mangled name, an identifier follows its length.
static bool hasId(const char *Name, uint32_t Id) {
  const char *End = Name + strlen(Name);
  if (kernelId(Name, End - Name) == Id)
    return true;
  for (const char *At = Name; (At = strpbrk(At, "123456789")); ++At) {
    char *Identifier = nullptr;
    size_t Length = strtoul(At, &Identifier, 10);
    if (Length <= static_cast<size_t>(End - Identifier) &&
        kernelId(Identifier, Length) == Id)
      return true;
  }
  return false;
}

/// Null unless exactly one has it. A template's instantiations may share an id.
static const char *nameWithId(uint32_t Id) {
  const char *Found = nullptr;
  for (const KernelName &Name : Names) {
    if (!hasId(Name.Text, Id))
      continue;
    if (Found && strcmp(Found, Name.Text) != 0)
      return nullptr;
    Found = Name.Text;
  }
  return Found;
}

static bool isInKernel(const SiteTable &Table, const Site &S) {
  for (const char *Tag = Table.string(S.Tags); *Tag != '\0';) {
    size_t Length = strcspn(Tag, ",");
    if (Length == strlen("kernel") && strncmp(Tag, "kernel", Length) == 0)
      return true;
    Tag += Length + (Tag[Length] == ',' ? 1 : 0);
  }
  return false;
}

const char *kernelOf(const DeviceOccurrence &First, const SiteTable &Table,
                     const Site &S, bool IsStampUnsure) {
  const char *Name = IsStampUnsure ? nullptr : stampedName(First.LaunchStamp);
  // A launch without a hook leaves the stamp of an earlier one.
  if (First.KernelId != 0 && !(Name && hasId(Name, First.KernelId)))
    Name = nameWithId(First.KernelId);
  if (Name)
    return Name;
  return isInKernel(Table, S) ? Table.string(S.Function) : "";
}

} // namespace fpsentry::host
