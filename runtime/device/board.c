/* The part of the start-up code that all cores share. It speaks through
   semihosting; for a board with no debugger, rewrite boardPrint and boardExit.
 */

#include "board.h"

enum { WRITE_TEXT = 0x04, EXIT = 0x20, APPLICATION_EXIT = 0x20026 };

/* From the linker script. */
extern uint32_t dataImage[], dataStart[], dataEnd[], bssStart[], bssEnd[];

int main(void);

void boardPrint(const char *text) { semihost(WRITE_TEXT, text); }

void boardExit(int status) {
  const uintptr_t reason[] = {APPLICATION_EXIT, (uintptr_t)status};
  for (;;)
    semihost(EXIT, reason);
}

void boardPrintHex(uint32_t value) {
  char text[9];
  for (int i = 0; i < 8; ++i)
    text[i] = "0123456789abcdef"[value >> (28 - 4 * i) & 15];
  text[8] = 0;
  boardPrint(text);
}

void boardStart(void) {
  /* Volatile, or the compiler may call memcpy and memset. */
  const uint32_t *image = dataImage;
  for (volatile uint32_t *word = dataStart; word != dataEnd; ++word)
    *word = *image++;
  for (volatile uint32_t *word = bssStart; word != bssEnd; ++word)
    *word = 0;
  boardExit(main());
}

__attribute__((weak)) void boardFault(uintptr_t cause, uintptr_t address) {
  boardPrint("fault ");
  boardPrintHex((uint32_t)cause);
  boardPrint(" at ");
  boardPrintHex((uint32_t)address);
  boardPrint("\n");
  boardExit(3);
}
