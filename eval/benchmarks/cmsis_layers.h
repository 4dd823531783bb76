/* Calls CMSIS-NN as an int8 runtime does, one layer at a time. Its counts of
   instructions hardly depend on the data, so all layers share some noise. */

#include <arm_nnfunctions.h>

enum { TENSOR_BYTES = 1 << 18, MOST_CHANNELS = 4096 };

void boardExit(int status);

static int8_t input[TENSOR_BYTES], output[TENSOR_BYTES], weights[TENSOR_BYTES];
static int32_t biases[MOST_CHANNELS], multipliers[MOST_CHANNELS],
    shifts[MOST_CHANNELS], scratch[TENSOR_BYTES / 4];

static const cmsis_nn_context context = {scratch, sizeof scratch};
static const cmsis_nn_activation range = {-128, 127};

static void prepare(void) {
  uint32_t noise = 1;
  for (int i = 0; i < TENSOR_BYTES; ++i) {
    noise = noise * 1664525 + 1013904223;
    input[i] = (int8_t)(noise >> 24);
    weights[i] = (int8_t)(noise >> 16);
  }
  for (int i = 0; i < MOST_CHANNELS; ++i) {
    multipliers[i] = 1500000000;
    shifts[i] = -9;
  }
}

static void check(arm_cmsis_nn_status status) {
  if (status != ARM_CMSIS_NN_SUCCESS)
    boardExit(1);
}

static inline void convolve(cmsis_nn_dims in, cmsis_nn_dims filter,
                            cmsis_nn_dims out, cmsis_nn_tile stride,
                            cmsis_nn_tile padding) {
  const cmsis_nn_per_channel_quant_params scales = {multipliers, shifts};
  const cmsis_nn_dims bias = {1, 1, 1, out.c};
  if (filter.c == in.c) {
    const cmsis_nn_conv_params options = {128,     -128,   stride,
                                          padding, {1, 1}, range};
    check(arm_convolve_wrapper_s8(&context, &options, &scales, &in, input,
                                  &filter, weights, &bias, biases, &out,
                                  output));
    return;
  }
  const cmsis_nn_dw_conv_params options = {
      128, -128, out.c / in.c, stride, padding, {1, 1}, range};
  const cmsis_nn_dims taps = {1, filter.h, filter.w, out.c};
  check(arm_depthwise_conv_wrapper_s8(&context, &options, &scales, &in, input,
                                      &taps, weights, &bias, biases, &out,
                                      output));
}

/* A runtime sums the weights for MVE just once, so that is not counted. */
static inline void connect(int32_t rows, int32_t depth, int32_t columns) {
  const cmsis_nn_fc_params options = {128, 0, -128, range};
  const cmsis_nn_per_tensor_quant_params scale = {multipliers[0], shifts[0]};
  const cmsis_nn_dims in = {rows, 1, 1, depth}, filter = {depth, 1, 1, columns},
                      out = {rows, 1, 1, columns};
  check(arm_fully_connected_s8(&context, &options, &scale, &in, input, &filter,
                               weights, &out, biases, &out, output));
}

static inline void pool(int takesMaximum, cmsis_nn_dims in,
                        cmsis_nn_dims window, cmsis_nn_dims out,
                        cmsis_nn_tile stride, cmsis_nn_tile padding) {
  const cmsis_nn_pool_params options = {stride, padding, range};
  check((takesMaximum ? arm_max_pool_s8 : arm_avgpool_s8)(
      &context, &options, &in, input, &window, &out, output));
}

static inline void add(int32_t count) {
  check(arm_elementwise_add_s8(input, weights, 128, multipliers[0], -1, 128,
                               multipliers[0], -1, 20, output, -128,
                               multipliers[0], -19, -128, 127, count));
}

static inline void softmax(int32_t rows, int32_t length) {
  arm_softmax_s8(input, rows, length, multipliers[0], 23, -248, output);
}
