// What main.cpp drives. Memory grants a request when it is ready, and answers in the next cycle.
input  logic        clk,
input  logic        rst_n,
input  logic [63:0] cycle,
input  logic        timer_irq,
output logic        i_req,
output logic [31:0] i_addr,
input  logic        i_ready,
input  logic        i_rvalid,
input  logic [31:0] i_rdata,
output logic        d_req,
output logic [31:0] d_addr,
output logic        d_we,
output logic [3:0]  d_be,
output logic [31:0] d_wdata,
input  logic        d_ready,
input  logic        d_rvalid,
input  logic [31:0] d_rdata,
// The core counts an instruction. The cycle is that of the moment by which the model times it.
output logic        retire,
output logic [31:0] retire_pc,
output logic [63:0] retire_cycle,
output logic        killed,    // An instruction that the unit had accepted
output logic        halted
