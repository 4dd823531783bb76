//===- Matching.h - Which array feeds an input, and how it is cut ---------===//

#ifndef PQ_DATA_ARRAYS_MATCHING_H
#define PQ_DATA_ARRAYS_MATCHING_H

#include "data/Arrays/Array.h"
#include "data/StateNames.h"
#include "data/TokenLayout.h"
#include "importer/Importer.h"

namespace pq::eval {

/// An array, cut into samples.
struct Feed {
  /// Null for a state or a seed that the data leaves out.
  std::shared_ptr<const Array> array;
  int64_t samples = 0;
  /// The array's name and type, with the shape of one sample.
  TensorSpec sample;
  /// Only the first sample of a state is of use.
  bool isState = false;

  std::vector<int64_t> getShape(int64_t index) const {
    if (!array || array->getSampleShapes().empty())
      return sample.shape;
    // The data may leave out a batch of one.
    std::vector<int64_t> shape = array->getSampleShapes()[index];
    shape.insert(shape.begin(), sample.shape.size() - shape.size(), 1);
    return shape;
  }
};

struct Feeds {
  int64_t samples = 0;
  std::vector<Feed> inputs;
  std::optional<Feed> labels;
  /// The file that the labels come from.
  std::string labelsPath;
};

/// Null if there is none.
std::shared_ptr<const Array> findArray(const ArrayList &arrays,
                                       llvm::StringRef name);

bool fitsDims(llvm::ArrayRef<int64_t> shape,
              llvm::ArrayRef<importer::DeclaredInput::Dim> dims);

/// Finds an array for each input and cuts it by rank.
/// Arrays that no input needs are left alone. A state needs no array, and
/// its array may hold any number of samples. One sample may lack the batch
/// axis if its other sizes are fixed, or if it `isPart` of a folder.
llvm::Expected<Feeds>
matchArrays(const ArrayList &arrays,
            llvm::ArrayRef<importer::DeclaredInput> inputs,
            const StateNames &states, bool isPart = false);

/// With `tokens`, labels may have one id for each position.
llvm::Expected<Feed> matchLabels(const std::shared_ptr<const Array> &array,
                                 int64_t samples,
                                 const std::optional<TokenLayout> &tokens);

} // namespace pq::eval

#endif // PQ_DATA_ARRAYS_MATCHING_H
