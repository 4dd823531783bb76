//===- Process.cpp - A child that talks on its standard streams -----------===//

#include "execution/Emulator/Process.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace pq::execution;

static constexpr int pollMilliseconds = 500;
/// A second timeout, for a core that sleeps and so uses no processor time.
static constexpr int maxIdlePolls = 120;
static constexpr int cannotExecute = 127;
static constexpr size_t maxLogBytes = 1000;

/// Only system calls may stand between fork and exec.
[[noreturn]] static void becomeChild(char *const *arguments, pid_t parent,
                                     int socket, int log, ArrayRef<int> files) {
  pq::host::endWithParent();
  if (getppid() != parent)
    _exit(cannotExecute);
  const rlimit noCoreFile{};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  for (int file : {STDIN_FILENO, STDOUT_FILENO})
    fcntl(file, F_SETFD, 0);
  for (int file : files)
    fcntl(file, F_SETFD, 0);
  execv(arguments[0], arguments);
  _exit(cannotExecute);
}

Expected<std::unique_ptr<Process>> Process::start(ArrayRef<std::string> command,
                                                  ArrayRef<int> files) {
  std::unique_ptr<Process> process(new Process);
  if (Error error = createMemoryFile("").moveInto(process->log))
    return error;
  // Unlike a pipe, a socket can be written with no risk of SIGPIPE.
  int ends[2] = {};
  if (!host::openSocketPair(ends))
    return errorCodeToError(errnoAsErrorCode());
  process->socket = Descriptor(ends[0]);
  const Descriptor childEnd(ends[1]);

  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);
  const pid_t parent = getpid();
  process->child = fork();
  if (process->child == 0)
    becomeChild(arguments.data(), parent, childEnd.get(), process->log.get(),
                files);
  if (process->child < 0)
    return errorCodeToError(errnoAsErrorCode());
  return process;
}

Process::~Process() { stop(); }

int Process::stop() {
  int status = 0;
  if (child <= 0)
    return status;
  kill(child, SIGKILL);
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  child = -1;
  return status;
}

double Process::getProcessorSeconds() const {
  return child > 0 ? host::getProcessorSeconds(child) : 0;
}

void Process::allow(double seconds) {
  allowed = seconds;
  deadline = getProcessorSeconds() + seconds;
}

Error Process::waitUntilReady(short event) {
  double last = -1;
  for (int idle = 0; idle < maxIdlePolls;) {
    pollfd watched{socket.get(), event, 0};
    if (poll(&watched, 1, pollMilliseconds) > 0)
      return Error::success();
    const double used = getProcessorSeconds();
    if (used > deadline) {
      stop();
      return createStringError(formatv(
          "it hangs: no answer in {0:F0} seconds of processor time", allowed));
    }
    idle = used == std::exchange(last, used) ? idle + 1 : 0;
  }
  stop();
  return createStringError("it hangs: it has gone to sleep");
}

Error Process::explainEnd() {
  const int status = stop();
  std::string text =
      WIFSIGNALED(status)
          ? formatv("it was ended by a signal ({0})",
                    strsignal(WTERMSIG(status)))
                .str()
          : formatv("it exited with status {0}", WEXITSTATUS(status)).str();
  if (auto said = MemoryBuffer::getFileAsStream(log.getPath()))
    if (StringRef words = (*said)->getBuffer().trim(); !words.empty())
      text += ": " + words.take_back(maxLogBytes).str();
  return createStringError(text);
}

Error Process::send(const void *data, size_t bytes) {
  for (StringRef left(static_cast<const char *>(data), bytes); !left.empty();) {
    if (Error error = waitUntilReady(POLLOUT))
      return error;
    const ssize_t sent = ::send(socket.get(), left.data(), left.size(),
                                MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0)
      left = left.drop_front(sent);
    else if (errno != EINTR && errno != EAGAIN)
      return explainEnd();
  }
  return Error::success();
}

Error Process::receive(void *data, size_t bytes) {
  for (MutableArrayRef left(static_cast<char *>(data), bytes); !left.empty();) {
    if (Error error = waitUntilReady(POLLIN))
      return error;
    const ssize_t read = recv(socket.get(), left.data(), left.size(), 0);
    if (read > 0)
      left = left.drop_front(read);
    else if (read == 0 || errno != EINTR)
      return explainEnd();
  }
  return Error::success();
}
