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
