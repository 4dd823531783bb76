//===- TargetRequest.cpp - A request for a target, as text ----------------===//

#include "codegen/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

StringRef codegen::toString(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::Float ? "float" : "posit";
}

StringRef codegen::toString(FloatAbi abi) {
  if (abi == FloatAbi::Hard)
    return "hard";
  return abi == FloatAbi::Soft ? "soft" : "softfp";
}

Expected<Arithmetic> codegen::parseArithmetic(StringRef text) {
  for (Arithmetic arithmetic : {Arithmetic::Float, Arithmetic::Posit})
    if (text == toString(arithmetic))
      return arithmetic;
  return createStringError("'" + text + "' is neither float nor posit");
}

Expected<FloatAbi> codegen::parseFloatAbi(StringRef text) {
  for (FloatAbi abi : {FloatAbi::Soft, FloatAbi::SoftFp, FloatAbi::Hard})
    if (text == toString(abi))
      return abi;
  return createStringError("'" + text + "' is not soft, softfp or hard");
}

Expected<int> codegen::parseThreads(StringRef text) {
  constexpr int limit = 256;
  int threads = 0;
  if (text.getAsInteger(10, threads) || threads < 1 || threads > limit)
    return createStringError("'" + text + "' is not a number from 1 to " +
                             Twine(limit));
  return threads;
}

static Expected<PositFormat> parseHooks(StringRef text) {
  PositFormat format;
  StringRef rest = text;
  if (rest.consume_back(",truncate"))
    format.rounding = Rounding::Truncate;
  auto [width, es] = rest.split(',');
  if (width.getAsInteger(10, format.width) || es.getAsInteger(10, format.es) ||
      format.whyInvalid())
    return createStringError("'" + text + "' is not a posit's WIDTH,ES");
  return format;
}

std::string TargetRequest::getSpec() const {
  std::string spec = name;
  auto append = [&](StringRef key, StringRef value) {
    if (!value.empty())
      spec += formatv("/{0}={1}", key, value);
  };
  append("triple", triple);
  append("cpu", cpu);
  append("features", features);
  if (arithmetic)
    append("arith", toString(*arithmetic));
  if (floatAbi)
    append("float-abi", toString(*floatAbi));
  if (hooks)
    append("hooks",
           formatv("{0},{1}{2}", hooks->width, hooks->es,
                   hooks->rounding == Rounding::Truncate ? ",truncate" : "")
               .str());
  if (threads > 1)
    append("threads", itostr(threads));
  return spec;
}

static Error readField(StringRef field, TargetRequest &request) {
  auto [key, value] = field.split('=');
  if (key == "arith")
    return parseArithmetic(value).moveInto(request.arithmetic);
  if (key == "float-abi")
    return parseFloatAbi(value).moveInto(request.floatAbi);
  if (key == "hooks")
    return parseHooks(value).moveInto(request.hooks);
  if (key == "threads")
    return parseThreads(value).moveInto(request.threads);
  if (key == "triple")
    request.triple = value;
  else if (key == "cpu")
    request.cpu = value;
  else if (key == "features")
    request.features = value;
  else
    return createStringError("a target has no field '" + key + "'");
  return Error::success();
}

Expected<TargetRequest> TargetRequest::parse(StringRef spec) {
  TargetRequest request{spec.split('/').first.str()};
  for (StringRef field : drop_begin(split(spec, '/')))
    if (Error error = readField(field, request))
      return error;
  return request;
}
