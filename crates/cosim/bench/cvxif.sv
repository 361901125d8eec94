module bench #(parameter logic [31:0] ENTRY = 0) (
`include "ports.svh"
);
  if_xif #(.X_NUM_RS(3)) xif ();
`ifdef UNIT
  coresweep_cvxif_if unit (
    .clk_i(clk), .rst_ni(rst_n), .xif_compressed_if(xif), .xif_issue_if(xif), .xif_commit_if(xif),
    .xif_mem_if(xif), .xif_mem_result_if(xif), .xif_result_if(xif));
  localparam bit X_EXT = 1;
`else
  localparam bit X_EXT = 0;
  assign {xif.compressed_ready, xif.issue_ready} = '0;
  assign {xif.compressed_resp, xif.issue_resp, xif.mem_valid, xif.mem_req} = '0;
  assign {xif.result_valid, xif.result} = '0;
`endif

  logic flush;
  cv32e40x_core #(.X_EXT(X_EXT), .X_NUM_RS(3)) core (
    .clk_i(clk), .rst_ni(rst_n), .scan_cg_en_i(1'b0), .boot_addr_i(ENTRY), .mtvec_addr_i(ENTRY),
    .dm_exception_addr_i('0), .dm_halt_addr_i('0), .mhartid_i('0), .mimpid_patch_i('0),
    .instr_req_o(i_req), .instr_gnt_i(i_ready), .instr_rvalid_i(i_rvalid),
    .instr_addr_o(i_addr), .instr_rdata_i(i_rdata), .instr_err_i(1'b0),
    .data_req_o(d_req), .data_gnt_i(d_ready), .data_rvalid_i(d_rvalid), .data_we_o(d_we),
    .data_be_o(d_be), .data_addr_o(d_addr), .data_wdata_o(d_wdata), .data_rdata_i(d_rdata),
    .data_err_i(1'b0), .data_exokay_i(1'b0),
    .xif_compressed_if(xif), .xif_issue_if(xif), .xif_commit_if(xif),
    .xif_mem_if(xif), .xif_mem_result_if(xif), .xif_result_if(xif),
    .irq_i(32'(timer_irq) << 7), .wu_wfe_i(1'b0),
    .clic_irq_i(1'b0), .clic_irq_id_i('0), .clic_irq_level_i('0), .clic_irq_priv_i('0),
    .clic_irq_shv_i(1'b0), .fencei_flush_req_o(flush), .fencei_flush_ack_i(flush),
    .debug_req_i(1'b0), .fetch_enable_i(1'b1));

  // An instruction that halts the execute stage from write-back has that cycle as its own.
  wire is_late = xif.result_ready && core.ex_wb_pipe.xif_meta.exception;
  assign retire       = is_late ? xif.result_valid : core.ctrl_fsm.mhpmevent.minstret;
  assign retire_pc    = core.ex_wb_pipe.pc;
  assign retire_cycle = cycle + 64'(is_late);
  assign killed       = xif.commit_valid && xif.commit.commit_kill && core.id_ex_pipe.xif_meta.accepted;
  assign halted       = 1'b0;
endmodule
