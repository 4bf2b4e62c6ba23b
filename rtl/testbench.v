// Replays one run of a program on the array, and checks every result, store and cycle count.
// It prints PASS, or stops at the first difference. In this folder:
//
//     iverilog -o bench testbench.v cgra.v && vvp bench
//
// A line of steps.hex is a command, an address and data. For RESULT and READ the data is what is
// expected. Command 0 waits for a launch, which must take `data` clocks, `address` of them stalls.
module testbench;
  localparam BUS_BITS = ${BUS_BITS}, BEAT_BITS = ${BEAT_BITS}, DATA_BITS = ${DATA_BITS};
  localparam STEPS = ${STEPS};
  localparam WAIT = 0, RESULT = 4, READ = 5;

  reg clk = 0, rst = 1;
  reg [2:0] command = 0;
  reg [31:0] address = 0;
  reg [BUS_BITS-1:0] data = 0;
  wire [BUS_BITS-1:0] read_data;
  wire [47:0] stalls;
  wire [2:0] trap;
  wire busy;

  neura_cgra cgra (
      .clk(clk), .rst(rst), .command(command), .address(address), .data(data),
      .read_data(read_data), .loaded_row(), .busy(busy), .finishing(), .stalls(stalls),
      .trap(trap), .trap_tile(), .trap_slot()
  );

  reg [35+DATA_BITS:0] steps[0:STEPS];
  reg [3:0] kind;
  reg [DATA_BITS-1:0] word, clocks;
  integer step, launches = 0;

  task tick;
    begin
      #4 clk = 1;
      #5 clk = 0;
      #1;
    end
  endtask

  task check(input [8*16-1:0] what, input [DATA_BITS-1:0] found, input [DATA_BITS-1:0] wanted);
    if (found !== wanted) begin
      $display("FAIL: line %0d of steps.hex: %0s is %0h, not %0h", step + 1, what, found, wanted);
      $fatal;
    end
  endtask

  /* verilator lint_off WIDTH */
  initial begin
    if (STEPS > 0) $readmemh("steps.hex", steps, 0, STEPS - 1);
    tick;
    rst = 0;
    for (step = 0; step < STEPS; step = step + 1) begin
      {kind, address, word} = steps[step];
      check("the step", ^steps[step] === 1'bx, 0);
      command = kind;
      data = word;
      if (kind == WAIT) begin
        for (clocks = 0; busy === 1 && clocks <= word; clocks = clocks + 1) tick;
        check("the cycle count", clocks, word);
        check("the stall count", stalls[31:0], address);
        check("the trap", trap, 0);
        launches = launches + 1;
      end else begin
        #1 if (kind == RESULT) check("the result", read_data, word);
        tick;
        if (kind == READ) check("the memory", read_data[BEAT_BITS-1:0], word);
      end
    end
    $display("PASS: %0d launches in %0d steps", launches, STEPS);
    $finish;
  end
endmodule
