module bench #(parameter logic [31:0] ENTRY = 0) (
`include "ports.svh"
);
  logic cmd_valid, cmd_ready, rsp_valid, rsp_ready;
  logic [9:0] cmd_payload_function_id;
  logic [31:0] cmd_payload_inputs_0, cmd_payload_inputs_1, rsp_payload_outputs_0;
`ifdef UNIT
  Cfu unit (.reset(!rst_n), .*);
`else
  assign {cmd_ready, rsp_valid, rsp_payload_outputs_0} = '0;
`endif

  // Classic Wishbone: each word takes a cycle for its request, and one for the acknowledgement.
  logic i_cyc, i_stb, d_cyc, d_stb;
  assign i_req = i_cyc && i_stb && !i_rvalid;
  assign d_req = d_cyc && d_stb && !d_rvalid;
  assign {i_addr[1:0], d_addr[1:0]} = '0;
  VexRiscv core (
    .clk, .reset(!rst_n), .externalResetVector(ENTRY),
    .timerInterrupt(timer_irq), .softwareInterrupt(1'b0), .externalInterruptArray('0),
    .CfuPlugin_bus_cmd_valid(cmd_valid), .CfuPlugin_bus_cmd_ready(cmd_ready),
    .CfuPlugin_bus_cmd_payload_function_id(cmd_payload_function_id),
    .CfuPlugin_bus_cmd_payload_inputs_0(cmd_payload_inputs_0),
    .CfuPlugin_bus_cmd_payload_inputs_1(cmd_payload_inputs_1),
    .CfuPlugin_bus_rsp_valid(rsp_valid), .CfuPlugin_bus_rsp_ready(rsp_ready),
    .CfuPlugin_bus_rsp_payload_outputs_0(rsp_payload_outputs_0),
    .iBusWishbone_CYC(i_cyc), .iBusWishbone_STB(i_stb), .iBusWishbone_ACK(i_rvalid),
    .iBusWishbone_ADR(i_addr[31:2]), .iBusWishbone_DAT_MISO(i_rdata), .iBusWishbone_ERR(1'b0),
    .dBusWishbone_CYC(d_cyc), .dBusWishbone_STB(d_stb), .dBusWishbone_ACK(d_rvalid),
    .dBusWishbone_ADR(d_addr[31:2]), .dBusWishbone_WE(d_we), .dBusWishbone_SEL(d_be),
    .dBusWishbone_DAT_MOSI(d_wdata), .dBusWishbone_DAT_MISO(d_rdata), .dBusWishbone_ERR(1'b0));

  // The cycle in which an instruction left execute goes with it through the later stages.
  logic [63:0] in_memory;
  always_ff @(posedge clk) begin
    if (!core.memory_arbitration_isStuck) in_memory <= cycle;
    if (!core.writeBack_arbitration_isStuck) retire_cycle <= in_memory;
  end
  assign retire    = core.lastStageIsFiring;
  assign retire_pc = core.lastStagePc;
  assign killed    = 1'b0;
  assign halted    = 1'b0;
endmodule
