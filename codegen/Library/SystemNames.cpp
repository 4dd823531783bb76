//===- SystemNames.cpp - The headers and libraries of a C toolchain -------===//

#include "codegen/Library/SystemNames.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace pq;

static constexpr StringLiteral headers =
    // ISO C.
    "assert complex ctype errno fenv float inttypes iso646 limits locale math "
    "setjmp signal stdalign stdarg stdatomic stdbit stdbool stdckdint "
    "stdcountof stddef stddefer stdfix stdint stdio stdlib stdmchar "
    "stdnoreturn string tgmath threads time uchar wchar wctype "
    // POSIX.
    "aio cpio devctl dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp "
    "iconv langinfo libgen libintl monetary mqueue ndbm netdb nl_types poll "
    "pthread pwd regex sched search semaphore spawn strings stropts syslog "
    "tar termios trace ulimit unistd utime utmpx wordexp "
    // glibc and musl.
    "aliases alloca ar argp argz byteswap crypt elf envz err error execinfo "
    "features fpu_control fstab fts gconv getopt gshadow ieee754 ifaddrs "
    "lastlog link malloc mcheck memory mntent nss obstack paths printf "
    "proc_service pty re_comp regexp resolv sgtty shadow stab stdio_ext "
    "syscall sysexits termio thread_db ttyent ucontext utmp values wait "
    "xlocale "
    // newlib and picolibc.
    "envlock fastmath ieeefp newlib picolibc picotls reent regdef semihost "
    "unctrl "
    // GCC and Clang, apart from those that end in "intrin".
    "acc_prof altivec amo andes_vector arm64intr arm_acle arm_bf16 arm_cde "
    "arm_cmse arm_fp16 arm_mve arm_mve_types arm_neon arm_neon_sve_bridge "
    "arm_sme arm_sve arm_vector_types armintr backtrace builtins cet cpuid "
    "cxxabi gcov hexagon_circ_brev_intrinsics hexagon_protos hexagon_types "
    "hvx_hexagon_protos intrin0 iso_fortran_binding mm3dnow mm_malloc msa omp "
    "openacc ptrauth quadmath quadmath_weak riscv_bitmanip riscv_corev_alu "
    "riscv_crypto riscv_mips riscv_nds riscv_ntlh riscv_vector sifive_vector "
    "syslimits unwind vadefs varargs velintrin_approx velintrin_gen "
    "wasm_simd128 yvals_core "
    // What other systems come with.
    "arduino availability conio corecrt crtdefs curses direct freertos io jni "
    "ncurses process sal sdkconfig targetconditionals tchar term termcap "
    "vcruntime windows zconf zlib";

static constexpr StringLiteral libraries =
    // The C library's.
    "anl c c_nano c_nonshared crypt dl g g_nano gloss m mvec nosys nsl "
    "pthread pthread_nonshared rdimon resolv rt util "
    // The compilers', and zlib.
    "asan atomic gcc gcc_eh gcc_s gcov gfortran gomp hwasan itm lsan objc omp "
    "quadmath ssp ssp_nonshared tsan ubsan unwind z";

bool codegen::isSystemHeader(StringRef name) {
  return name.ends_with_insensitive("intrin") ||
         is_contained(split(headers, ' '), name.lower());
}

bool codegen::isSystemLibrary(StringRef name) {
  return is_contained(split(libraries, ' '), name.lower());
}
