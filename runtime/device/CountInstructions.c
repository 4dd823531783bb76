//===- CountInstructions.c - A QEMU plugin that counts a model's code -----===//
//
// The cores' own counters would not do: Cortex-M has no exact one in QEMU, and
// they all count trap handlers and the harness too.
//
//===----------------------------------------------------------------------===//

#include "Protocol.h"

#include <stdio.h>
#include <sys/mman.h>

// Debian has no qemu-plugin.h.
struct qemu_plugin_tb;
void qemu_plugin_register_vcpu_tb_trans_cb(
    uint64_t id, void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          void (*callback)(unsigned, void *),
                                          int flags, void *argument);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *
qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);

int qemu_plugin_version = 1;

static struct InstructionCounter *counter;

static void onExecution(unsigned core, void *instructions) {
  counter->count += (uintptr_t)instructions;
}

/// An Xposit instruction ends its block, and the trap handler then carries out
/// those that follow it, which QEMU never sees.
static size_t countInstructions(const struct qemu_plugin_tb *block) {
  size_t count = qemu_plugin_tb_n_insns(block);
  if (!counter->xpositOpcode)
    return count;
  const uint8_t *last =
      qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, count - 1));
  size_t run = 0;
  while (last && (last[4 * run] & 0x7f) == counter->xpositOpcode)
    ++run;
  return run ? count + run - 1 : count;
}

static void onTranslation(uint64_t id, struct qemu_plugin_tb *block) {
  const uint64_t address = qemu_plugin_tb_vaddr(block);
  if (counter->begin <= address && address < counter->end)
    qemu_plugin_register_vcpu_tb_exec_cb(block, onExecution, 0,
                                         (void *)countInstructions(block));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  int file;
  if (argc != 1 || sscanf(argv[0], "counter=%d", &file) != 1)
    return -1;
  counter =
      mmap(0, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (counter == MAP_FAILED)
    return -1;
  qemu_plugin_register_vcpu_tb_trans_cb(id, onTranslation);
  return 0;
}
