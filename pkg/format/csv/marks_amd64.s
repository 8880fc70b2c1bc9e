#include "textflag.h"

// REPEAT fills a vector register with the low byte of AX.
#define REPEAT(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// MARK handles the 32 bytes at from(SI), giving the 32 bits at to(DI) and to(DX).
#define MARK(from, to) \
	VMOVDQU   from(SI), Y3 \
	VPCMPEQB  Y3, Y0, Y4   \
	VPCMPEQB  Y3, Y1, Y5   \
	VPCMPEQB  Y3, Y2, Y6   \
	VPOR      Y5, Y4, Y4   \
	VPOR      Y5, Y6, Y6   \
	VPMOVMSKB Y4, AX       \
	VPMOVMSKB Y6, BX       \
	MOVL      AX, to(DI)   \
	MOVL      BX, to(DX)

// func markAVX2(text *byte, plainStops, quotedStops *uint64, words int, separator byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-33
	MOVQ    text+0(FP), SI
	MOVQ    plainStops+8(FP), DI
	MOVQ    quotedStops+16(FP), DX
	MOVQ    words+24(FP), CX
	MOVBLZX separator+32(FP), AX
	REPEAT(X0, Y0)
	MOVL    $0x0a, AX // line feed
	REPEAT(X1, Y1)
	MOVL    $0x22, AX // quote
	REPEAT(X2, Y2)

loop:
	MARK(0, 0)
	MARK(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	ADDQ $8, DX
	DECQ CX
	JNZ  loop

	VZEROUPPER
	RET

// STOP takes the lowest bit of AX, and writes one span's end and the next one's start at once.
#define STOP(to) \
	TZCNTQ AX, DX  \
	BLSRQ  AX, AX  \
	IMULQ  R11, DX \
	ADDQ   R9, DX  \
	MOVQ   DX, to(R12)

// func listStopsBMI(spans []cell.Span, stops []uint64, ahead uint64, base, enough int) int
TEXT ·listStopsBMI(SB), NOSPLIT, $0-80
	MOVQ  spans_base+0(FP), DI
	MOVQ  stops_base+24(FP), SI
	MOVQ  stops_len+32(FP), CX
	MOVQ  ahead+48(FP), AX
	MOVQ  $0x100000001, R11
	MOVQ  $0x4000000040, R13
	MOVQ  $0x100000000, DX
	MOVQ  base+56(FP), R9
	IMULQ R11, R9
	ADDQ  DX, R9
	XORL  R8, R8

word:
	// Stops are written six at a time, whether there are any or not, since a branch on each would often be guessed wrong.
	LEAQ    4(DI)(R8*8), R12
	POPCNTQ AX, BX
	ADDQ    BX, R8

more:
	STOP(0)
	STOP(8)
	STOP(16)
	STOP(24)
	STOP(32)
	STOP(40)
	ADDQ  $48, R12
	TESTQ AX, AX
	JNZ   more

	DECQ CX
	JZ   done
	CMPQ R8, enough+64(FP)
	JAE  done
	ADDQ $8, SI
	MOVQ (SI), AX
	ADDQ R13, R9
	JMP  word

done:
	MOVQ R8, ret+72(FP)
	RET
