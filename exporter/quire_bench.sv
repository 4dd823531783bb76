// Replays the steps of a quire, and checks the result of every rounding:
//
//   $ verilator --binary quire_bench.sv && obj_dir/Vquire_bench
//
// `quire` below is a reference model. Put your own unit in its place: a later
// export leaves this file alone.

`include "quire_steps.svh"

module quire #(parameter WIDTH = 8, ES = 2, TRUNCATES = 0) (
    input  logic             clock,
    input  logic [1:0]       op,  // 0 clears, 1 adds a * b, and 2 rounds
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] result
);
  // The lowest bit of the sum is worth minpos squared.
  localparam MAX_EXPONENT = (WIDTH - 2) << ES;
  localparam BITS = 4 * MAX_EXPONENT + 34;
  localparam logic [WIDTH-1:0] NAR = 1 << (WIDTH - 1);

  logic [BITS-1:0] sum;
  logic            is_nar;

  // Takes what follows the sign in a positive posit that is one bit wider.
  function automatic logic [BITS-1:0] decode(logic [WIDTH-1:0] body);
    int run = 1, exponent;
    logic [WIDTH-1:0] rest;
    if (body == 0) return 0;
    while (run < WIDTH && body[WIDTH-1-run] == body[WIDTH-1]) run++;
    rest = body << (run + 1);
    exponent = (body[WIDTH-1] ? run - 1 : -run) * (1 << ES) + (int'(rest) >> (WIDTH - ES));
    rest = rest << ES;
    return (BITS'({1'b1, rest}) << (exponent + 2 * MAX_EXPONENT)) >> WIDTH;
  endfunction

  function automatic logic [BITS-1:0] count_minpos(logic [WIDTH-1:0] code);
    return decode((code[WIDTH-1] ? -code : code) << 1) >> MAX_EXPONENT;
  endfunction

  function automatic logic [WIDTH-1:0] round(logic [BITS-1:0] total);
    logic [BITS-1:0] size = total[BITS-1] ? -total : total, middle;
    logic [WIDTH-1:0] code = 0;
    if (size == 0) return 0;
    for (int i = WIDTH - 2; i >= 0; i--) begin
      code[i] = 1;
      code[i] = decode(code << 1) <= size;
    end
    // No sum rounds to zero, or past maxpos.
    if (code == 0) code = 1;
    else if (TRUNCATES == 0 && code != NAR - 1) begin
      middle = decode({code[WIDTH-2:0], 1'b1});
      if (size > middle || (size == middle && code[0])) code++;
    end
    return total[BITS-1] ? -code : code;
  endfunction

  always_ff @(posedge clock)
    case (op)
      0: {is_nar, sum} <= 0;
      1: begin
        if (a == NAR || b == NAR) is_nar <= 1;
        else if (a[WIDTH-1] == b[WIDTH-1]) sum <= sum + count_minpos(a) * count_minpos(b);
        else sum <= sum - count_minpos(a) * count_minpos(b);
      end
      default: result <= is_nar ? NAR : round(sum);
    endcase
endmodule

module quire_bench;
  logic [`WIDTH-1:0] words[3 * `STEPS];
  logic clock = 0;
  logic [1:0] op;
  logic [`WIDTH-1:0] a, b, result;
  int roundings = 0;

  quire #(`WIDTH, `ES, `TRUNCATES) unit (.*);

  initial begin
    $readmemh(`FILE, words);
    for (int step = 0; step < `STEPS; step++) begin
      {op, a, b} = {words[3*step][1:0], words[3*step+1], words[3*step+2]};
      #1 clock = 1;
      #1 clock = 0;
      if (op == 2) begin
        if (result != a) $fatal(1, "step %0d gives %h, not %h", step, result, a);
        roundings++;
      end
    end
    $display("All %0d roundings match.", roundings);
    $finish;
  end
endmodule
