//===- PanelSharing.cpp - Divides a contraction among threads -------------===//

#include "codegen/Contraction/PanelSharing.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

PanelSharing::PanelSharing(Emitter &emitter, Sharing *sharing,
                           const ContractionShape &shape, int64_t rows,
                           int64_t bandRows, int64_t panelWidth)
    : emitter(emitter), shape(shape), bandRows(bandRows),
      panelWidth(panelWidth), bands(llvm::divideCeilSigned(rows, bandRows)),
      panels(llvm::divideCeilSigned(shape.outputChannels, panelWidth)),
      overlaps(rows % bandRows != 0) {
  if (!sharing || sharing->isWithinShare())
    return;
  int64_t products = ShapedType::getNumElements(shape.batch) * shape.groups;
  own = sharing->divide(products * bands * panels);
  sharing->notePieces(products * (overlaps ? bands - 1 : bands) * panels);
}

Lanes PanelSharing::findFirstPiece(ArrayRef<Index> batch, const Index &group) {
  Index product = linearize(batch, shape.batch) * shape.groups + group;
  return emitter.materialize(product * (bands * panels));
}

/// Rounds up, since the last block may have stepped back.
Lanes PanelSharing::findBlock(const Index &first, int64_t size) {
  return emitter.materialize(emitter.floorDiv(first + (size - 1), size));
}

void PanelSharing::ifOwnsAny(Lanes first, Lanes last,
                             function_ref<void()> body) {
  Lanes startsInTime = first < own->end;
  emitter.ifElse(startsInTime & (last + 1 > own->begin), body);
}

void PanelSharing::ifOwnsProduct(ArrayRef<Index> batch, const Index &group,
                                 function_ref<void()> body) {
  if (!own)
    return body();
  Lanes first = findFirstPiece(batch, group);
  ifOwnsAny(first, first + ((bands * panels) - 1), body);
}

void PanelSharing::ifOwnsBand(ArrayRef<Index> batch, const Index &group,
                              const Index &firstRow,
                              function_ref<void()> body) {
  if (!own)
    return body();
  Lanes number = findBlock(firstRow, bandRows);
  Lanes step = number.like(1);
  // The last band stores some rows again, and with other values if just one of
  // the two saw a NaR. So one part has a panel of both, which counts double.
  if (overlaps) {
    number = number.min(bands - 2);
    step = step.unless(number.equals(bands - 2), 2);
  }
  Lanes first = findFirstPiece(batch, group);
  first = first + number * panels;
  band = {first, step};
  ifOwnsAny(first, first + step * (panels - 1), body);
}

void PanelSharing::ifOwnsPanel(const Index &firstColumn,
                               function_ref<void()> body) {
  if (!own)
    return body();
  Lanes piece = band->first + band->step * findBlock(firstColumn, panelWidth);
  ifOwnsAny(piece, piece, body);
}
