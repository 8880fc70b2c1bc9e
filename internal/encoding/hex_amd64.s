#include "textflag.h"

// REPEAT fills a vector register with a byte.
#define REPEAT(value, x, y) \
	MOVL         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTB x, y

// func packHexAVX2(packed, text *byte, count int, alphabet *[16]byte) int
TEXT ·packHexAVX2(SB), NOSPLIT, $0-40
	MOVQ           packed+0(FP), DI
	MOVQ           text+8(FP), SI
	MOVQ           count+16(FP), CX
	MOVQ           alphabet+24(FP), AX
	VBROADCASTI128 (AX), Y0
	REPEAT($0x0f, X1, Y1)
	REPEAT($0x39, X2, Y2) // '9'
	REPEAT($9, X3, Y3)
	XORQ           DX, DX

loop:
	// A character's digit is its low half, plus 9 for a letter.
	VMOVDQU  (SI)(DX*1), Y4
	VPCMPGTB Y2, Y4, Y5
	VPAND    Y3, Y5, Y5
	VPADDB   Y4, Y5, Y5
	VPAND    Y1, Y5, Y5

	// The digits must spell the characters again.
	VPSHUFB   Y5, Y0, Y6
	VPCMPEQB  Y4, Y6, Y6
	VPMOVMSKB Y6, AX
	INCL      AX
	JNZ       done

	VPSRLDQ $8, Y5, Y6
	VPSLLQ  $4, Y6, Y6
	VPOR    Y5, Y6, Y6
	VPERMQ  $0x08, Y6, Y6
	VMOVDQU X6, (DI)
	ADDQ    $16, DI
	ADDQ    $32, DX
	CMPQ    DX, CX
	JB      loop

done:
	MOVQ DX, ret+32(FP)
	VZEROUPPER
	RET

// func unpackHexAVX2(text, packed *byte, count int, alphabet *[16]byte)
TEXT ·unpackHexAVX2(SB), NOSPLIT, $0-32
	MOVQ           text+0(FP), DI
	MOVQ           packed+8(FP), SI
	MOVQ           count+16(FP), CX
	MOVQ           alphabet+24(FP), AX
	VBROADCASTI128 (AX), Y0
	REPEAT($0x0f, X1, Y1)

loop:
	// Each of two words is followed by a copy that has its high halves low.
	VMOVDQU     (SI), X2
	VPERMQ      $0x50, Y2, Y2
	VPSRLQ      $4, Y2, Y3
	VPUNPCKLQDQ Y3, Y2, Y2
	VPAND       Y1, Y2, Y2
	VPSHUFB     Y2, Y0, Y2
	VMOVDQU     Y2, (DI)
	ADDQ        $16, SI
	ADDQ        $32, DI
	SUBQ        $32, CX
	JNZ         loop

	VZEROUPPER
	RET
