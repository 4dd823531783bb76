/* The values that the authors of PERCIVAL and PHEE publish, through real traps.
   Returns the line of the first check that fails. */

#include <stdint.h>

/* The published match words, with every register field 0. */
#if __riscv_xlen == 64
enum { REGISTERS = 0x000B, PLW = 0x100B, PSW = 0x300B };
#else
enum { REGISTERS = 0x702B, PLW = 0x502B, PSW = 0x602B };
#endif
enum { ADD = 0x04, SUB = 0x0C, MUL = 0x14, DIV = 0x1C, QMADD = 0x3C };
enum { QMSUB = 0x44, QCLR = 0x4C, QNEG = 0x54, QROUND = 0x5C, FROM_INT = 0x84 };
enum { A0 = 10, A1 = 11 };

#define OP(op, rd, rs1, rs2)                                                   \
  "i"((uint32_t)(op) << 24 | REGISTERS | (rd) << 7 | (rs1) << 15 | (rs2) << 20)
#define LOAD(rd, offset) "i"(PLW | (rd) << 7 | A0 << 15 | (offset) << 20)
#define STORE(rs, offset) "i"(PSW | (offset) << 7 | A0 << 15 | (rs) << 20)

static uint32_t memory[3];

/* a0 points at the memory, and a1 holds the integer. */
#define RUN(instruction, integer)                                              \
  do {                                                                         \
    register uint32_t *a0 __asm__("a0") = memory;                              \
    register int32_t a1 __asm__("a1") = integer;                               \
    __asm__ volatile(".4byte %0" ::instruction, "r"(a0), "r"(a1) : "memory");  \
  } while (0)

#define EXPECT(rs, code)                                                       \
  RUN(STORE(rs, 8), 0);                                                        \
  if (memory[2] != (code))                                                     \
  return __LINE__

#define EXPECT_BINARY(op, a, b, code)                                          \
  memory[0] = a, memory[1] = b;                                                \
  RUN(LOAD(1, 0), 0);                                                          \
  RUN(LOAD(31, 4), 0);                                                         \
  RUN(OP(op, 17, 1, 31), 0);                                                   \
  EXPECT(17, code)

#define EXPECT_INTEGER(integer, code)                                          \
  RUN(OP(FROM_INT, 4, A1, 0), integer);                                        \
  EXPECT(4, code)

int main(void) {
#if WIDTH == 32
  EXPECT_BINARY(ADD, 0x7F939D17, 0x7F6EC2BF, 0x7F99756F);
  EXPECT_BINARY(MUL, 0x6F10A532, 0x7B9B7665, 0x7EDAD7ED);
  EXPECT_BINARY(DIV, 0x6F10A532, 0x7B9B7665, 0x1065495C);
  EXPECT_INTEGER(658124290, 0x7F939D17);
#elif WIDTH == 8
  EXPECT_BINARY(ADD, 0x56, 0x45, 0x59);
  EXPECT_BINARY(SUB, 0x56, 0x45, 0x53);
  EXPECT_BINARY(MUL, 0x6F, 0x78, 0x7E);
  EXPECT_BINARY(MUL, 0x6F, 0x8E, 0x84);
  EXPECT_BINARY(DIV, 0x6F, 0x78, 0x1F);
  EXPECT_BINARY(DIV, 0x78, 0x6F, 0x61);
  EXPECT_INTEGER(65890, 0x7C);
  EXPECT_INTEGER(198700, 0x7D);
  EXPECT_INTEGER(3458897, 0x7E);
#endif
  RUN(OP(FROM_INT, 1, A1, 0), 1);
  RUN(OP(FROM_INT, 3, A1, 0), 3);
  RUN(OP(QCLR, 0, 0, 0), 0);
  RUN(OP(QMADD, 0, 1, 1), 0);
  RUN(OP(QMADD, 0, 3, 3), 0);
  RUN(OP(QMSUB, 0, 1, 3), 0);
  RUN(OP(QROUND, 5, 0, 0), 0);
  RUN(OP(QNEG, 0, 0, 0), 0);
  RUN(OP(QROUND, 6, 0, 0), 0);
  EXPECT(5, 0x56U << (WIDTH - 8));
  EXPECT(6, 0xAAU << (WIDTH - 8));
#ifdef IEEE
  /* fadd.s, which the handler must pass on. */
  __asm__ volatile(".4byte 0x00007053");
#endif
  return 0;
}
