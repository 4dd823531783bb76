//===- Emitter.h - Emits loops and memory accesses at symbolic indices ----===//

#ifndef PQ_CODEGEN_LOOPS_EMITTER_H
#define PQ_CODEGEN_LOOPS_EMITTER_H

#include "codegen/Loops/Index.h"
#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"
#include "dialect/Posit/Codecs/Lanes.h"

namespace pq::codegen {

/// Dense elements in memory.
struct Buffer {
  mlir::Value pointer;
  mlir::Type elementType;
  /// Of an output that the caller wants as posits. Stores encode its floats.
  mlir::Attribute coding = {};
};

/// Calls `maker.loop` for each count, with the last innermost.
template <typename LoopMaker>
void nestLoops(LoopMaker &maker, llvm::ArrayRef<int64_t> counts,
               llvm::function_ref<void(At)> body) {
  if (counts.empty())
    return body({});
  nestLoops(maker, counts.drop_back(), [&](At outer) {
    maker.loop(counts.back(), [&](const Index &inner) {
      Indices indices(outer);
      indices.push_back(inner);
      body(indices);
    });
  });
}

/// Builds the body of one kernel function.
class Emitter : public mlir::ImplicitLocOpBuilder, public IndexPool {
public:
  /// What is remembered while a scope lives is forgotten at its end.
  class Scope {
  public:
    explicit Scope(Emitter &emitter) : emitter(emitter) {
      emitter.memories.emplace_back();
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { emitter.memories.pop_back(); }

  private:
    Emitter &emitter;
  };

  Emitter(mlir::Location loc, mlir::Block &entry, const Target &target);

  const Target &getTarget() const { return target; }
  const VectorIsa &getIsa() const { return *target.isa; }
  mlir::Type getOffsetType() { return getIntegerType(target.pointerBits); }
  mlir::Type toType(ScalarType type) {
    return type.isFloat ? mlir::Type(getF32Type()) : getIntegerType(type.bits);
  }

  Lanes wrap(mlir::Value value) { return {*this, value}; }
  Lanes constant(mlir::Type elementType, Lanes::Operand number);
  Lanes materialize(const Index &index);

  /// Calls `compute` unless a dominating call had the same key.
  Lanes remember(const void *what, const Index &where,
                 llvm::function_ref<Lanes()> compute);

  /// A scalar if `offset` has one lane, and otherwise a vector.
  Lanes load(Buffer buffer, const Index &offset);
  void store(Lanes value, Buffer buffer, const Index &offset);
  Buffer advance(Buffer buffer, const Index &elements);

  /// A variable that starts, here, as `initial`, and that LLVM keeps in
  /// registers.
  Buffer createVariable(Lanes initial);
  Lanes read(Buffer variable) { return load(variable, 0); }
  void write(Buffer variable, Lanes value);

  /// Runs `body` for 0 <= i < count.
  void loop(int64_t count, llvm::function_ref<void(const Index &)> body);
  void loops(llvm::ArrayRef<int64_t> counts,
             llvm::function_ref<void(llvm::ArrayRef<Index>)> body);

  void ifElse(Lanes condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise = nullptr);
  /// Runs `then` if 0 <= index < size; `index` has one lane.
  void ifWithin(const Index &index, int64_t size,
                llvm::function_ref<void()> then,
                llvm::function_ref<void()> otherwise = nullptr);

  /// Says that the code being emitted needs the lanes to agree on whether
  /// `index` is negative. The vector loop around it then discards the code, and
  /// splits its range or takes other lanes.
  void reportDivergence(const Index &index) { divergences.push_back(index); }
  llvm::SmallVector<Index, 1> &getDivergences() { return divergences; }

private:
  mlir::Value getAddress(Buffer buffer, mlir::Value offset);
  llvm::SmallVector<mlir::Value> getLaneAddresses(Buffer buffer,
                                                  const Index &offset);
  Lanes materialize(const Atom &atom);

  mlir::Block &entry;
  const Target &target;
  std::vector<std::map<std::pair<const void *, Index::Key>, mlir::Value>>
      memories;
  llvm::SmallVector<Index, 1> divergences;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_EMITTER_H
