#include "runtime/host/Identity.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

namespace fpsentry::host {

template <size_t Size, typename... Ts>
static void appendTo(char (&Text)[Size], const char *Pattern, Ts... Arguments) {
  size_t Length = strlen(Text);
  snprintf(Text + Length, Size - Length, Pattern, Arguments...);
}

/// Null unless \p Variable is set to something.
static const char *valueOf(const char *Variable) {
  const char *Value = getenv(Variable);
  return Value && *Value != '\0' ? Value : nullptr;
}

// In both lists a scheduler's variables come last, since a launcher's ranks
// inherit those of the batch script.

static uint32_t rank() {
  static const struct {
    const char *Name;
    uint32_t First = 0;
  } Variables[] = {{"OMPI_COMM_WORLD_RANK"},
                   {"MV2_COMM_WORLD_RANK"},
                   {"MVP_COMM_WORLD_RANK"},
                   {"PMIX_RANK"},
                   {"PMI_RANK"},
                   {"PALS_RANKID"},
                   {"JSM_NAMESPACE_RANK"},
                   {"FLUX_TASK_RANK"},
                   {"SLURM_PROCID"},
                   {"PBS_VNODENUM"},
                   {"LSF_PM_TASKID", 1}};
  for (auto [Name, First] : Variables) {
    if (const char *Value = valueOf(Name)) {
      auto Number = static_cast<uint32_t>(strtoul(Value, nullptr, 10));
      return Number < First ? 0 : Number - First;
    }
  }
  return 0;
}

static void findJob(Identity &Self) {
  static const char *const Variables[] = {"PMIX_NAMESPACE", "PALS_APID",
                                          "FLUX_JOB_ID",    "SLURM_JOB_ID",
                                          "PBS_JOBID",      "LSB_JOBID"};
  for (const char *Variable : Variables) {
    if (const char *Value = valueOf(Variable)) {
      appendTo(Self.Job, "%s", Value);
      return;
    }
  }
}

/// The first object is the program, and the only one that is wanted.
static int readBuildId(dl_phdr_info *Program, size_t, void *Self) {
  for (int I = 0; I < Program->dlpi_phnum; ++I) {
    const ElfW(Phdr) &Segment = Program->dlpi_phdr[I];
    if (Segment.p_type != PT_NOTE)
      continue;
    size_t Mask = Segment.p_align == 8 ? 7 : 3;
    const auto *Notes = reinterpret_cast<const unsigned char *>(
        Program->dlpi_addr + Segment.p_vaddr);
    for (size_t At = 0; At + sizeof(ElfW(Nhdr)) <= Segment.p_memsz;) {
      const auto &Note = *reinterpret_cast<const ElfW(Nhdr) *>(Notes + At);
      size_t Name = At + sizeof Note;
      size_t Data = (Name + Note.n_namesz + Mask) & ~Mask;
      if (Note.n_type == NT_GNU_BUILD_ID && Note.n_namesz == 4 &&
          memcmp(Notes + Name, "GNU", 4) == 0)
        for (size_t Byte = 0; Byte < Note.n_descsz; ++Byte)
          appendTo(static_cast<Identity *>(Self)->Build, "%02x",
                   Notes[Data + Byte]);
      At = (Data + Note.n_descsz + Mask) & ~Mask;
    }
  }
  return 1;
}

Identity identify() {
  Identity Self;
  Self.Rank = rank();
  findJob(Self);
  dl_iterate_phdr(readBuildId, &Self);
  struct stat Program = {};
  if (Self.Build[0] == '\0' && stat("/proc/self/exe", &Program) == 0)
    appendTo(Self.Build, "%ld-%ld", Program.st_size, Program.st_mtime);
  return Self;
}

} // namespace fpsentry::host
