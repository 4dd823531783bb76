//===- CNames.cpp - Turns a model's text into C ---------------------------===//

#include "codegen/Library/CSources.h"

#include "codegen/Library/Library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;

/// Leaves room for "lib", ".so" and a temporary suffix in a file's name.
static constexpr size_t longestName = 200;

/// The keywords of C23, C++23 and their GNU dialects, and the lower-case macros
/// of compilers and the standard headers.
static constexpr StringLiteral reservedWords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl complex concept const "
    "const_cast consteval constexpr constinit continue decltype default delete "
    "do double dynamic_cast else enum errno explicit export extern false float "
    "for friend goto i386 if imaginary inline int linux long math_errhandling "
    "mutable namespace new noexcept noreturn not not_eq nullptr operator or "
    "or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast "
    "stderr stdin stdout struct switch template this thread_local throw true "
    "try typedef typeid typename typeof typeof_unqual union unix unsigned "
    "using virtual void volatile while xor xor_eq";

// These two lists are the same on every machine, and match in either case, as
// the file systems of macOS and Windows do.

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

static bool isReserved(StringRef word) {
  // A parameter called int64_t would hide the type from those that follow.
  return word.ends_with("_t") || is_contained(split(reservedWords, ' '), word);
}

/// Joins the runs of letters and digits in `text` with single underscores, and
/// puts `kind` first if no letter is.
static std::string makeIdentifier(StringRef text, StringRef kind) {
  SmallVector<StringRef> words;
  while (!(text = text.drop_until(isAlnum)).empty()) {
    words.push_back(text.take_while(isAlnum));
    text = text.drop_while(isAlnum);
  }
  if (words.empty() || isDigit(words.front().front()))
    words.insert(words.begin(), kind);
  return StringRef(join(words, "_")).take_front(longestName).rtrim('_').str();
}

std::string codegen::deriveLibraryName(StringRef path) {
  const std::string name = makeIdentifier(sys::path::stem(path), "model");
  return isSystemHeader(name) ? name + "_model" : name;
}

Error codegen::checkLibraryName(StringRef name) {
  if (name.size() > longestName)
    return createStringError("the name is longer than " + Twine(longestName) +
                             " characters");
  if (isSystemHeader(name))
    return createStringError("the name '" + name + "' would make " + name +
                             ".h hide the system's header; give --name " +
                             deriveLibraryName(name) + ", or another");
  if (!name.empty() && isAlpha(name.front()) &&
      all_of(name, [](char c) { return isAlnum(c) || c == '_'; }))
    return Error::success();
  return createStringError(
      "the name '" + name +
      "' cannot prefix C symbols: it must start with a letter and hold only "
      "letters, digits and underscores, like '" +
      makeIdentifier(name, "model") + "'");
}

std::string codegen::quoteForC(StringRef text) {
  std::string literal;
  raw_string_ostream os(literal);
  os << '"';
  // Two question marks could start a trigraph.
  interleave(
      split(text, '?'), [&](StringRef part) { os.write_escaped(part); },
      [&] { os << "\\?"; });
  os << '"';
  return literal;
}

std::vector<std::string> codegen::nameParameters(const Signature &signature) {
  std::vector<std::string> names;
  StringSet<> taken = {"arena"};
  auto add = [&](const TensorSpec &tensor, const std::string &kind) {
    // Lower case keeps clear of macros such as EOF, I and the header's own.
    std::string base = makeIdentifier(StringRef(tensor.name).lower(), kind);
    if (isReserved(base))
      base += "_" + kind;
    std::string name = base;
    for (int suffix = 2; !taken.insert(name).second; ++suffix)
      name = base + "_" + itostr(suffix);
    names.push_back(name);
  };
  for (const TensorSpec &input : signature.inputs)
    add(input, "input");
  for (const TensorSpec &output : signature.outputs)
    add(output, "output");
  return names;
}
