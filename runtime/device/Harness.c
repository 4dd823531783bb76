//===- Harness.c - Serves the tool's requests on an emulated core ---------===//

#include "Protocol.h"

enum Direction { Receive, Send };

#ifdef __linux__

static long callSystem(long number, long first, long second, long third) {
#ifdef __aarch64__
  register long call __asm__("x8") = number;
  register long a __asm__("x0") = first;
  register long b __asm__("x1") = second;
  register long c __asm__("x2") = third;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(call), "r"(b), "r"(c) : "memory");
#elif defined(__arm__)
  register long call __asm__("r7") = number;
  register long a __asm__("r0") = first;
  register long b __asm__("r1") = second;
  register long c __asm__("r2") = third;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(call), "r"(b), "r"(c) : "memory");
#else
  register long call __asm__("a7") = number;
  register long a __asm__("a0") = first;
  register long b __asm__("a1") = second;
  register long c __asm__("a2") = third;
  __asm__ volatile("ecall" : "+r"(a) : "r"(call), "r"(b), "r"(c) : "memory");
#endif
  return a;
}

#ifdef __arm__
enum { SystemRead = 3, SystemWrite = 4, SystemExit = 1 };
#else
enum { SystemRead = 63, SystemWrite = 64, SystemExit = 93 };
#endif

static void stop(void) { callSystem(SystemExit, 0, 0, 0); }

/// Returns how many bytes were moved.
static long move(enum Direction direction, char *data, uintptr_t bytes) {
  return callSystem(direction == Send ? SystemWrite : SystemRead,
                    direction == Send, (long)data, (long)bytes);
}

#elif defined(_WIN32)

uintptr_t GetStdHandle(int stream);
int ReadFile(uintptr_t file, void *data, unsigned bytes, unsigned *moved,
             void *overlapped);
int WriteFile(uintptr_t file, void *data, unsigned bytes, unsigned *moved,
              void *overlapped);
uintptr_t LoadLibraryA(const char *name);
uintptr_t GetProcAddress(uintptr_t library, const char *name);
uintptr_t VirtualAlloc(void *address, uintptr_t bytes, unsigned kind,
                       unsigned protection);
void ExitProcess(unsigned status);
unsigned SetErrorMode(unsigned mode);

enum { StandardInput = -10, StandardOutput = -11 };
enum { CommitAndReserve = 0x3000, ReadAndWrite = 4, NoErrorBoxes = 3 };

static void stop(void) { ExitProcess(0); }

static long move(enum Direction direction, char *data, uintptr_t bytes) {
  const unsigned most = 1 << 20;
  unsigned moved = 0;
  (direction == Send ? WriteFile : ReadFile)(
      GetStdHandle(direction == Send ? StandardOutput : StandardInput), data,
      bytes < most ? bytes : most, &moved, 0);
  return moved;
}

#else

#include "board.h"

enum { SemihostOpen = 1, SemihostWrite = 5, SemihostRead = 6 };

static uintptr_t streams[2];

static void stop(void) { boardExit(0); }

static long move(enum Direction direction, char *data, uintptr_t bytes) {
  const uintptr_t block[] = {streams[direction], (uintptr_t)data, bytes};
  const uintptr_t left =
      semihost(direction == Send ? SemihostWrite : SemihostRead, block);
  return left < bytes ? (long)(bytes - left) : 0;
}

#endif

static void transfer(enum Direction direction, void *data, uintptr_t bytes) {
  for (char *next = data, *end = next + bytes; next != end;) {
    const long moved = move(direction, next, end - next);
    if (moved <= 0)
      stop();
    next += moved;
  }
}

static void report(enum DeviceEventKind kind, uintptr_t first,
                   uintptr_t second) {
  struct DeviceEvent event = {kind, first, second};
  transfer(Send, &event, sizeof event);
}

/// It calls nothing but the function, so only that can wear the paint off.
__attribute__((noinline)) static void
call(const struct DeviceRequest *request) {
  typedef int Function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                       uintptr_t, uintptr_t);
  const uint32_t paint = 0xC5A7D3E9;
  volatile uint32_t *top;
#ifdef __riscv
  __asm__ volatile("mv %0, sp" : "=r"(top));
#elif defined(__x86_64__)
  __asm__ volatile("mov %%rsp, %0" : "=r"(top));
#else
  __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
  volatile uint32_t *deepest = top - ((uintptr_t)request->bytes / sizeof paint);
  for (volatile uint32_t *word = deepest; word != top; ++word)
    *word = paint;
  const uint64_t *a = request->arguments;
  const int status = ((Function *)(uintptr_t)request->address)(
      a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
  while (deepest != top && *deepest == paint)
    ++deepest;
  report(DeviceReturned, status, (top - deepest) * sizeof paint);
}

void harnessObserve(void *context, int kernel, void *result);

#ifdef _WIN32
static uintptr_t lookUp(uintptr_t bytes) {
  static char name[1024];
  transfer(Receive, name, bytes);
  const uintptr_t own = GetProcAddress(LoadLibraryA("model.dll"), name);
  return own ? own : GetProcAddress(LoadLibraryA("Harness.exe"), name);
}
#endif

static void serve(void) {
  for (;;) {
    struct DeviceRequest request;
    transfer(Receive, &request, sizeof request);
    void *address = (void *)(uintptr_t)request.address;
    switch (request.command) {
    case DeviceWrite:
      transfer(Receive, address, request.bytes);
      break;
    case DeviceRead:
      transfer(Send, address, request.bytes);
      break;
    case DeviceFill:
      for (uintptr_t i = 0; i < (uintptr_t)request.bytes / 4; ++i)
        ((volatile uint32_t *)address)[i] = request.arguments[0];
      break;
    case DeviceCall:
      call(&request);
      break;
#ifdef _WIN32
    case DeviceLookUp:
      report(DeviceReturned, lookUp(request.bytes), 0);
      break;
    case DeviceAllocate:
      report(DeviceReturned,
             VirtualAlloc(0, request.bytes, CommitAndReserve, ReadAndWrite), 0);
      break;
#endif
    default:
      return;
    }
  }
}

void harnessObserve(void *context, int kernel, void *result) {
  report(DeviceObserved, kernel, (uintptr_t)result);
  serve();
}

#if defined(__linux__) || defined(_WIN32)

void reset(void) {
#ifdef _WIN32
  SetErrorMode(NoErrorBoxes);
#endif
  serve();
  stop();
}

#else

void boardFault(uintptr_t cause, uintptr_t address) {
  report(DeviceTrapped, cause, address);
  boardExit(0);
}

int main(void) {
#ifdef __arm__
  // Sets CCR.UNALIGN_TRP, as some firmware does.
  *(volatile uint32_t *)0xE000ED14 |= 1U << 3;
#endif
  // The console is QEMU's standard input in mode 0, and its output in mode 4.
  for (int direction = Receive; direction <= Send; ++direction) {
    const uintptr_t block[] = {(uintptr_t)":tt", 4 * direction, 3};
    streams[direction] = semihost(SemihostOpen, block);
  }
  serve();
  return 0;
}

#endif
