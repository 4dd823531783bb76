//===- WinogradTiles.h - Sums a band with Winograd tiles ------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_WINOGRADTILES_H
#define PQ_CODEGEN_CONTRACTION_WINOGRADTILES_H

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Contraction/Winograd.h"

namespace pq::codegen {

/// Gives the epilogue the same sums as the plain tiles would. Each point of the
/// transform is a matrix product, with a row for each tile of outputs.
class WinogradTiles {
public:
  WinogradTiles(const TiledLayer &layer, WeightPanel &weights,
                ContractionEpilogue &epilogue);

  /// Comes before the first band.
  void prepare();

  /// Comes after the band is filled.
  void transformBand();

  void sumPanel(const Panel &panel);

private:
  /// One register of columns of one tile.
  struct Block {
    Index tile;
    Index firstPosition;
    Index column;
  };

  void forEachTile(llvm::function_ref<void(const Index &, const Index &)> body);
  void forEachBlockOf(const Panel &panel,
                      llvm::function_ref<void(const Block &)> body);
  Buffer locateFilters(const Panel &panel);
  void transformFilters(const Panel &panel, const Segment &segment,
                        const Index &part);
  void multiply(const Panel &panel, const Segment &segment, const Index &part);
  llvm::SmallVector<Lanes> loadSums(const Block &block);
  Indices locateTotals(const Block &block, size_t segment) const;
  void finishBlock(const Panel &panel, const Block &block, size_t segment,
                   llvm::MutableArrayRef<Lanes> sums);

  const ContractionPlan &plan;
  Winograd winograd;
  InputBand &band;
  WeightPanel &weights;
  ContractionEpilogue &epilogue;
  Emitter &emitter;
  int64_t tiles;
  int64_t points;
  bool keepsFilters;
  /// [tile][point][channel].
  Buffer inputs;
  /// Of one part of a panel, or else of all, as [point][step][column][depth].
  Buffer filters;
  /// Of one part, as [tile][point][column].
  Buffer products;
  /// Where there are several parts, as [segment][tile][output][column].
  Buffer totals;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_WINOGRADTILES_H
