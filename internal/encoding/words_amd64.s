#include "textflag.h"

// WIDEN lowers low to a and raises high to b, in each lane that needs it.
#define WIDEN(a, b, low, high) \
	VPCMPGTQ  a, low, Y9        \
	VPCMPGTQ  high, b, Y10      \
	VBLENDVPD Y9, a, low, low   \
	VBLENDVPD Y10, b, high, high

#define TAKE(from, low, high) \
	VMOVDQU from(SI), Y8 \
	WIDEN(Y8, Y8, low, high)

// func boundAVX2(values *int64, count int, lows, highs *[4]int64)
TEXT ·boundAVX2(SB), NOSPLIT, $0-32
	MOVQ    values+0(FP), SI
	MOVQ    count+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQA Y0, Y1
	VMOVDQA Y0, Y2
	VMOVDQA Y0, Y3
	VMOVDQA Y0, Y4
	VMOVDQA Y0, Y5
	VMOVDQA Y0, Y6
	VMOVDQA Y0, Y7

loop:
	TAKE(0, Y0, Y1)
	TAKE(32, Y2, Y3)
	TAKE(64, Y4, Y5)
	TAKE(96, Y6, Y7)
	ADDQ $128, SI
	SUBQ $16, CX
	JNZ  loop

	WIDEN(Y2, Y3, Y0, Y1)
	WIDEN(Y6, Y7, Y4, Y5)
	WIDEN(Y4, Y5, Y0, Y1)
	MOVQ    lows+16(FP), AX
	VMOVDQU Y0, (AX)
	MOVQ    highs+24(FP), AX
	VMOVDQU Y1, (AX)
	VZEROUPPER
	RET

// func shiftAVX2(into, values *int64, count int, by int64)
TEXT ·shiftAVX2(SB), NOSPLIT, $0-32
	MOVQ         into+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         count+16(FP), CX
	VPBROADCASTQ by+24(FP), Y0

loop:
	VPADDQ  (SI), Y0, Y1
	VPADDQ  32(SI), Y0, Y2
	VMOVDQU Y1, (DI)
	VMOVDQU Y2, 32(DI)
	ADDQ    $64, SI
	ADDQ    $64, DI
	SUBQ    $8, CX
	JNZ     loop

	VZEROUPPER
	RET
