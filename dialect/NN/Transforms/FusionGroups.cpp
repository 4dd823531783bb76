//===- FusionGroups.cpp - Decides which ops share a kernel ----------------===//
//
// Each contraction first takes the elementwise ops after it, and the last
// product of an attention takes the rest of that. Then, from the outputs
// backward, an op joins its users if they share one kernel and would compute
// each of its elements about once.
//
//===----------------------------------------------------------------------===//

#include "dialect/NN/Transforms/FusionGroups.h"

#include "dialect/NN/IR/Attention.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Interfaces/CastInterfaces.h"

#include <deque>
#include <set>

using namespace mlir;
using namespace pq;
using namespace pq::nn;

/// These bound the size of a kernel's code and the depth of its expression.
static constexpr int maxOpsInGroup = 96;
static constexpr int maxViewsInTree = 24;

namespace {
/// How a kernel comes to compute the elements of one of its values.
enum class Access : uint8_t {
  /// At the position of the element being stored.
  Aligned,
  /// Once each, ahead of the ops that broadcast them, as a norm's mean is.
  Statistic,
  /// About once each, at other positions.
  Scattered,
  /// Many times each.
  Repeated,
};

struct Group {
  int size = 0;
  /// Whether a contraction, a pool, a softmax or a reduction shapes the loops.
  bool hasInnerLoops = false;
};

struct Member {
  Group *group;
  Access access;
};

/// A use of a value by a group's member, seen through the views between them.
struct Read {
  OpOperand *operand;
  bool rearranged = false;
  bool broadcast = false;
};

class Grouping {
public:
  DenseSet<Operation *> run(Block &network);

private:
  void storeLargeViews(Block &network);
  Operation *growEpilogue(Operation *contraction);
  Operation *growHeadMerge(Operation *last);
  bool canFuse(Attention &attention) const;
  void collectReads(Value value, Read path, SmallVectorImpl<Read> &reads);
  Access classify(const Read &read);
  bool tryJoinUsers(Operation *op);
  void addMember(Operation *op, Group &group, Access access);

  std::deque<Group> groups;
  DenseMap<Operation *, Member> members;
  DenseSet<Operation *> stored;
};
} // namespace

static bool isSplatConstant(Value value) {
  std::optional<ConstantData> data = ConstantData::of(value);
  return data && data->isSplat();
}

static bool isCastOfInput(Operation *op) {
  auto map = dyn_cast<MapOp>(op);
  return map && llvm::all_of(map.getInputs(), llvm::IsaPred<BlockArgument>) &&
         llvm::all_of(map.getBody()->without_terminator(),
                      llvm::IsaPred<CastOpInterface>);
}

/// One number, such as the count of a mean.
static bool isFunctionOfSizes(Operation *op) {
  if (!isa<MapOp, ReshapeOp>(op) || countElements(op->getResult(0)) != 1)
    return isa<SizesOp>(op);
  auto followsSizes = [](Value input) {
    return input.getDefiningOp() && isFunctionOfSizes(input.getDefiningOp());
  };
  auto others =
      llvm::make_filter_range(op->getOperands(), std::not_fn(isSplatConstant));
  return llvm::hasSingleElement(others) && followsSizes(*others.begin());
}

/// Whether every reader had better redo `op` than load its result.
static bool isFree(Operation *op) {
  return isRearrangement(op) || isa<IotaOp, ConcatOp>(op) ||
         isFunctionOfSizes(op) || isCastOfInput(op);
}

/// Whether `op` joins a second tensor to a softmax's input. That may be a mask,
/// which no stored tensor may hold.
static bool mayMaskSoftmax(Operation *op) {
  if (llvm::count_if(op->getOperands(), std::not_fn(isSplatConstant)) < 2)
    return false;
  for (int step = 0; step < maxOpsInGroup; ++step) {
    if (!isa<MapOp, ReshapeOp>(op) || !op->hasOneUse())
      break;
    op = *op->user_begin();
  }
  return isa<SoftmaxOp>(op);
}

static bool windowsOverlap(PoolOp pool) {
  return !llvm::all_of_zip(pool.getWindow(), pool.getStrides(),
                           std::less_equal<>());
}

/// Whether `op` is, or elementwise depends on, a reduction of `size` elements.
static bool isStatistic(Operation *op, int64_t size) {
  llvm::SetVector<Operation *> ancestors;
  ancestors.insert(op);
  for (size_t i = 0; i < ancestors.size() && i < maxOpsInGroup; ++i) {
    Operation *ancestor = ancestors[i];
    auto reduce = dyn_cast<ReduceOp>(ancestor);
    if (reduce && countElements(reduce.getInput()) == size)
      return true;
    if (isa<MapOp, ReshapeOp>(ancestor))
      for (Value input : ancestor->getOperands())
        if (input.getDefiningOp() &&
            countElements(input) == countElements(op->getResult(0)))
          ancestors.insert(input.getDefiningOp());
  }
  return false;
}

/// Stores a view that would make its readers' index arithmetic unwieldy: a
/// large tree, a full concatenation, or a rearranged one within another.
void Grouping::storeLargeViews(Block &network) {
  struct Tree {
    int views = 0;
    bool concatenates = false;
  };
  DenseMap<Operation *, Tree> trees;
  for (Operation &op : llvm::make_filter_range(
           network, [](Operation &op) { return isFree(&op); })) {
    const bool isFull =
        isa<ConcatOp>(op) && op.getNumOperands() >= maxConcatParts;
    Tree tree{isFull ? maxViewsInTree : 1, isa<ConcatOp>(op)};
    for (Value input : op.getOperands()) {
      Operation *source = input.getDefiningOp();
      Tree below = stored.contains(source) ? Tree() : trees.lookup(source);
      if (below.views >= maxViewsInTree ||
          (below.concatenates && isa<ConcatOp>(op) && !isa<ConcatOp>(source))) {
        stored.insert(source);
        continue;
      }
      tree.views += below.views;
      tree.concatenates |= below.concatenates;
    }
    trees[&op] = tree;
  }
}

void Grouping::addMember(Operation *op, Group &group, Access access) {
  members.try_emplace(op, Member{&group, access});
  ++group.size;
  if (access != Access::Statistic)
    group.hasInnerLoops |=
        isContraction(op) || isa<PoolOp, ReduceOp, SoftmaxOp, KernelOp>(op);
}

static bool followsInPlace(Operation *op, Operation *contraction) {
  if (!isa<MapOp, ReshapeOp, AppendOp>(op))
    return false;
  return haveSamePositions(isa<AppendOp>(op) ? op->getOperand(0)
                                             : op->getResult(0),
                           contraction->getResult(0));
}

/// Takes the longest run of elementwise ops that has a single way out, and
/// returns the last.
Operation *Grouping::growEpilogue(Operation *contraction) {
  auto comesFirst = [](Operation *left, Operation *right) {
    return left->isBeforeInBlock(right);
  };
  std::set<Operation *, decltype(comesFirst)> users(comesFirst);
  SmallVector<Operation *> run;
  size_t closedLength = 0;
  for (Operation *op = contraction;; users.erase(op)) {
    run.push_back(op);
    bool worthStoring = !isa<ReshapeOp>(op) || stored.contains(op);
    if (users.empty() && worthStoring)
      closedLength = run.size();
    if (stored.contains(op) || run.size() == maxOpsInGroup)
      break;
    users.insert(op->user_begin(), op->user_end());
    op = *users.begin();
    if (members.contains(op) || !followsInPlace(op, contraction) ||
        mayMaskSoftmax(op))
      break;
  }

  Group &group = groups.emplace_back();
  for (Operation *op : ArrayRef(run).take_front(closedLength))
    addMember(op, group, Access::Aligned);
  return run[closedLength - 1];
}

/// Takes the transpose that puts attention's heads side by side, with the
/// reshapes around it, so that the next layer reads plain rows.
Operation *Grouping::growHeadMerge(Operation *last) {
  SmallVector<Operation *> views;
  bool merges = false;
  for (Operation *op = last; op->hasOneUse() && !stored.contains(op) &&
                             views.size() < maxViewsInTree;) {
    op = *op->user_begin();
    auto transpose = dyn_cast<TransposeOp>(op);
    bool isMerge = transpose && !merges &&
                   transpose.getPermutation().back() + 1 ==
                       std::ssize(transpose.getPermutation());
    if (members.contains(op) || !(isMerge || isa<ReshapeOp>(op)))
      break;
    merges |= isMerge;
    views.push_back(op);
  }
  if (!merges)
    return last;
  Group &group = *members.at(last).group;
  for (Operation *view : views)
    addMember(view, group, Access::Aligned);
  return views.back();
}

/// Constant keys or values are weights, and have better kernels of their own.
bool Grouping::canFuse(Attention &attention) const {
  return !attention.scores.getRhs().getDefiningOp<ConstantOp>() &&
         !attention.mixture.getRhs().getDefiningOp<ConstantOp>() &&
         llvm::none_of(attention.innerOps,
                       [&](Operation *op) { return stored.contains(op); });
}

void Grouping::collectReads(Value value, Read path,
                            SmallVectorImpl<Read> &reads) {
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    Read read = path;
    read.operand = &use;
    read.rearranged |= isView(user) && !isa<ReshapeOp, GatherOp>(user);
    read.broadcast |= isa<SliceOp>(user) &&
                      countElements(user->getResult(0)) > countElements(value);
    if (members.contains(user))
      reads.push_back(read);
    else
      collectReads(user->getResult(0), read, reads);
  }
}

Access Grouping::classify(const Read &read) {
  Operation *user = read.operand->getOwner();
  auto pool = dyn_cast<PoolOp>(user);
  bool grows =
      countElements(user->getResult(0)) > countElements(read.operand->get());
  if (isa<KernelOp>(user) || read.broadcast || (pool && windowsOverlap(pool)) ||
      (grows && isa<MapOp, GatherOp>(user)))
    return Access::Repeated;
  if (read.rearranged || isContraction(user) || isSequential(user) ||
      isa<PoolOp, GatherOp, ReduceOp>(user))
    return Access::Scattered;
  return members.at(user).access;
}

bool Grouping::tryJoinUsers(Operation *op) {
  Value result = op->getResult(0);
  SmallVector<Read> reads;
  collectReads(result, {}, reads);
  Group &group = *members.at(reads.front().operand->getOwner()).group;
  if (group.size >= maxOpsInGroup)
    return false;

  Access access = Access::Aligned;
  bool isReadInPieces = false;
  for (const Read &read : reads) {
    Operation *user = read.operand->getOwner();
    if (members.at(user).group != &group)
      return false;
    Access own = classify(read);
    if (own == Access::Repeated) {
      if (!isa<MapOp>(user) ||
          !isStatistic(op, countElements(user->getResult(0))))
        return false;
      own = Access::Statistic;
    } else {
      isReadInPieces |= read.rearranged && reads.size() > 1;
    }
    if (access != Access::Statistic && own != Access::Aligned)
      access = own;
  }

  bool hasOwnLoops = isa<PoolOp, SoftmaxOp>(op) ||
                     (isa<ReduceOp>(op) && access != Access::Statistic);
  if (isReadInPieces ||
      (hasOwnLoops && (access != Access::Aligned || group.hasInnerLoops)))
    return false;
  addMember(op, group, access);
  return true;
}

DenseSet<Operation *> Grouping::run(Block &network) {
  for (Value result : network.getTerminator()->getOperands())
    stored.insert(result.getDefiningOp());
  for (Operation &op : network)
    if (auto map = dyn_cast<MapOp>(op); isa<KernelOp, AppendOp, FindOp>(op) ||
                                        (map && map.hasMark(MapOp::exactMark)))
      stored.insert(&op);
  storeLargeViews(network);

  // Backward, so that a residual sum goes to the later of its two producers.
  for (Operation &op : llvm::reverse(network)) {
    if (!isContraction(&op) || members.contains(&op))
      continue;
    Operation *last = growEpilogue(&op);
    std::optional<Attention> attention = Attention::endingIn(&op);
    if (attention && canFuse(*attention)) {
      for (Operation *inner : attention->innerOps)
        addMember(inner, *members.at(&op).group, Access::Scattered);
      last = growHeadMerge(last);
    }
    stored.insert(last);
  }

  for (Operation &op : llvm::reverse(network.without_terminator())) {
    if (isa<ConstantOp>(op) || members.contains(&op) ||
        (!stored.contains(&op) && (isFree(&op) || tryJoinUsers(&op))))
      continue;
    stored.insert(&op);
    addMember(&op, groups.emplace_back(), Access::Aligned);
  }
  return stored;
}

DenseSet<Operation *> nn::chooseStoredOps(Block &network) {
  return Grouping().run(network);
}
