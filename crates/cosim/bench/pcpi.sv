module bench #(parameter logic [31:0] ENTRY = 0) (
`include "ports.svh"
);
  // The look-ahead interface announces each access a cycle before `mem_valid`, so a synchronous RAM
  // can answer at once. An access that is not granted is held here until it is.
  logic la_read, la_write, held, held_fetch, held_we, from_i;
  logic [31:0] la_addr, la_wdata, held_addr, held_wdata;
  logic [3:0] la_wstrb, held_be;
  wire req   = held | la_read | la_write;
  wire fetch = held ? held_fetch : la_read & (core.mem_do_prefetch | core.mem_do_rinst);
  assign i_req   = req & fetch;
  assign d_req   = req & ~fetch;
  assign i_addr  = held ? held_addr : la_addr;
  assign d_addr  = i_addr;
  assign d_we    = held ? held_we : la_write;
  assign d_be    = held ? held_be : la_wstrb;
  assign d_wdata = held ? held_wdata : la_wdata;
  always_ff @(posedge clk) begin
    held <= rst_n & req & ~(fetch ? i_ready : d_ready);
    {held_fetch, held_we, held_be, held_addr, held_wdata} <= {fetch, d_we, d_be, d_addr, d_wdata};
    if (req) from_i <= fetch;
  end

  logic pcpi_valid, pcpi_wr, pcpi_wait, pcpi_ready;
  logic [31:0] pcpi_insn, pcpi_rs1, pcpi_rs2, pcpi_rd;
`ifdef UNIT
  coresweep_pcpi unit (.resetn(rst_n), .*);
`else
  assign {pcpi_wr, pcpi_wait, pcpi_ready, pcpi_rd} = '0;
`endif

  picorv32 #(
    .ENABLE_PCPI(1), .ENABLE_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .COMPRESSED_ISA(1),
    .PROGADDR_RESET(ENTRY)
  ) core (
    .clk, .resetn(rst_n), .trap(halted), .irq(32'd0),
    .mem_ready(i_rvalid | d_rvalid), .mem_rdata(from_i ? i_rdata : d_rdata),
    .mem_la_read(la_read), .mem_la_write(la_write), .mem_la_addr(la_addr),
    .mem_la_wdata(la_wdata), .mem_la_wstrb(la_wstrb),
    .pcpi_valid, .pcpi_insn, .pcpi_rs1, .pcpi_rs2, .pcpi_wr, .pcpi_rd, .pcpi_wait, .pcpi_ready);

  assign retire       = core.launch_next_insn;
  assign retire_pc    = core.next_pc;
  assign retire_cycle = cycle;
  assign killed       = 1'b0;
endmodule
