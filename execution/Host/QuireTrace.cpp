//===- QuireTrace.cpp - Shows what a model asks of its quire --------------===//

#include "execution/Host/QuireTrace.h"

#include "posit/Quire.h"

using namespace pq::codegen;
using namespace pq::execution;

/// The hooks have no argument to find it by.
static thread_local QuireTrace *active = nullptr;

QuireTrace::QuireTrace(PositFormat format, Listener listener)
    : format(format), listener(std::move(listener)) {
  active = this;
}

QuireTrace::~QuireTrace() { active = nullptr; }

void QuireTrace::clear(uint32_t *quire) {
  quireClear(active->format, quire);
  active->listener(Hook::Clear, 0, 0);
}

void QuireTrace::multiplyAdd(uint32_t *quire, uint32_t left, uint32_t right) {
  quireMulAdd(active->format, quire, left, right);
  active->listener(Hook::MulAdd, left, right);
}

uint32_t QuireTrace::round(const uint32_t *quire) {
  const uint32_t code = quireRound(active->format, quire);
  active->listener(Hook::Round, code, 0);
  return code;
}

void *QuireTrace::getAddress(Hook hook) {
  const std::array addresses = {reinterpret_cast<void *>(clear),
                                reinterpret_cast<void *>(multiplyAdd),
                                reinterpret_cast<void *>(round)};
  return addresses.at(static_cast<size_t>(hook));
}
