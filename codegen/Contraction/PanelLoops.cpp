//===- PanelLoops.cpp - The loops over bands and panels -------------------===//

#include "codegen/Contraction/PanelLoops.h"
#include "codegen/Loops/Blocks.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

PanelLoops::PanelLoops(Emitter &emitter, WorkPartition *partition,
                       const ContractionShape &shape, const Extent &rows,
                       int64_t bandRows, int64_t panelWidth)
    : emitter(emitter), shape(shape), rows(emitter.getLength(rows)),
      bandRows(bandRows), panelWidth(panelWidth),
      bands(emitter.getLength(rows.ceilDiv(bandRows))),
      panels(emitter.getLength(shape.getOutputChannels().ceilDiv(panelWidth))),
      overlaps(rows.isFixed() && rows.max() % bandRows != 0) {
  if (!partition || partition->isInParallelLoop())
    return;
  const Index products =
      emitter.getLength(multiplyAll(shape.batchExtents)) * shape.groups;
  own = partition->divide(
      emitter.multiply(products, emitter.multiply(bands, panels)));
  partition->noteTasks(products.max() * (bands.max() - (overlaps ? 1 : 0)) *
                       panels.max());
}

Lanes PanelLoops::findFirstTask(const Band &band) {
  const Index image =
      emitter.densify(linearize(band.batch, shape.batch), shape.batchExtents);
  return emitter.materialize(emitter.multiply(image * shape.groups + band.group,
                                              emitter.multiply(bands, panels)));
}

/// Rounds up, since the last block may have stepped back.
Lanes PanelLoops::findBlock(const Index &first, int64_t size) {
  return emitter.materialize(emitter.floorDiv(first + (size - 1), size));
}

void PanelLoops::ifOwnsAny(Lanes first, Lanes last, function_ref<void()> body) {
  Lanes startsInTime = first < own->end;
  emitter.ifElse(startsInTime & (last + 1 > own->begin), body);
}

void PanelLoops::forEachBand(function_ref<void(const Band &)> body,
                             function_ref<void(const Band &)> startGroup) {
  emitter.loops(emitter.getDomain(shape.batchExtents), [&](At batch) {
    emitter.loop(shape.groups, [&](const Index &group) {
      Band band{Indices(batch), group, 0, 0};
      auto emitGroup = [&] {
        if (startGroup)
          startGroup(band);
        forEachBlockWithin(emitter, rows, bandRows,
                           [&](const Index &firstRow, const Index &count) {
                             band.firstRow = firstRow;
                             band.rows = count;
                             ifOwnsBand(band, [&] { body(band); });
                           });
      };
      if (!own || !startGroup)
        return emitGroup();
      Lanes first = findFirstTask(band);
      ifOwnsAny(first,
                first +
                    emitter.materialize(emitter.multiply(bands, panels) - 1),
                emitGroup);
    });
  });
}

void PanelLoops::ifOwnsBand(const Band &band, function_ref<void()> body) {
  if (!own)
    return body();
  Lanes number = findBlock(band.firstRow, bandRows);
  Lanes step = number.like(1);
  // The last two bands overlap, and store different values if just one saw a
  // NaR. So the same thread takes a panel of both, as a task of twice the size.
  if (overlaps) {
    number = number.min(bands.max() - 2);
    step = step.unless(number.equals(bands.max() - 2), 2);
  }
  Lanes first = findFirstTask(band);
  first = first + number * emitter.materialize(panels);
  numbering = {first, step};
  ifOwnsAny(first, first + step * emitter.materialize(panels - 1), body);
}

void PanelLoops::ifOwnsPanel(const Index &firstColumn,
                             function_ref<void()> body) {
  if (!own)
    return body();
  Lanes task =
      numbering->first + numbering->step * findBlock(firstColumn, panelWidth);
  ifOwnsAny(task, task, body);
}
