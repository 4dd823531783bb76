//===- ProgressLine.cpp - Shows the current step on a terminal ------------===//

#include "driver/Commands/ProgressLine.h"

#include "report/Text.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#include <cmath>
#include <sys/ioctl.h>
#include <unistd.h>

using namespace llvm;
using namespace pq::driver;

static constexpr std::chrono::milliseconds redrawInterval(100);

ProgressLine::ProgressLine()
    : isTerminal(errs().is_displayed() &&
                 sys::Process::GetEnv("TERM") != "dumb") {}

static size_t countColumns() {
  constexpr size_t usual = 80;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size.ws_col
             : usual;
}

/// Cuts between the characters of UTF-8.
static StringRef shorten(StringRef text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80)
    --bytes;
  return text.take_front(bytes);
}

void ProgressLine::draw(StringRef status) {
  if (!isTerminal)
    return;
  // A line that wrapped could not be written over.
  const size_t room = countColumns() - 1;
  status = status.take_front(room);
  errs()
      << ("\r" + shorten(step, room - status.size()) + status + "\033[K").str();
  isDrawn = true;
}

void ProgressLine::beginStep(const std::string &name) {
  step = report::makePrintable(name);
  origin.reset();
  draw("...");
}

static std::string formatDuration(double seconds) {
  constexpr int64_t sixty = 60;
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 2 * sixty)
    return formatv("{0} s", whole);
  const int64_t minutes = (whole + (sixty / 2)) / sixty;
  if (minutes < sixty)
    return formatv("{0} min", minutes);
  return formatv("{0} h {1} min", minutes / sixty, minutes % sixty);
}

void ProgressLine::advance(int64_t done, int64_t total) {
  if (!isTerminal || total <= 0)
    return;
  const Clock::time_point now = Clock::now();
  if (!origin || done < origin->second)
    origin = {now, done};
  const auto [start, doneAtStart] = *origin;
  if (done == doneAtStart || done >= total || now - lastDrawn < redrawInterval)
    return;
  lastDrawn = now;
  const double secondsEach =
      std::chrono::duration<double>(now - start).count() /
      static_cast<double>(done - doneAtStart);
  draw(formatv(": {0}%, {1} left", 100 * done / total,
               formatDuration(secondsEach * static_cast<double>(total - done)))
           .str());
}

void ProgressLine::clear() {
  if (std::exchange(isDrawn, false))
    errs() << "\r\033[K";
}
