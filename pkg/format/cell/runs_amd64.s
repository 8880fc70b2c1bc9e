#include "go_asm.h"
#include "textflag.h"

// REPEAT fills a vector register with a constant of four bytes.
#define REPEAT(value, x) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTD x, x

// PAIR fills a vector register with two constants of eight bytes.
#define PAIR(low, high, x) \
	MOVQ    $low, AX  \
	VMOVQ   AX, x     \
	MOVQ    $high, AX \
	VPINSRQ $1, AX, x, x

// func readNumbersAVX2(into []int64, text []byte, spans *Span, stride int, mark, scale uint8, float bool, tables *numberTables) int
TEXT ·readNumbersAVX2(SB), NOSPLIT, $0-88
	MOVQ         into_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         spans+48(FP), R8
	MOVQ         stride+56(FP), R9
	MOVQ         tables+72(FP), R10
	MOVBLZX      mark+64(FP), AX
	XORL         $0x30, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, X1
	REPEAT(0x30303030, X2)
	REPEAT(0x76767676, X3)
	REPEAT(0x010a010a, X4)
	REPEAT(0x00010064, X5)
	REPEAT(0x00012710, X6)
	XORL         R11, R11

next:
	// The window ends where the cell does, and must lie within the text.
	MOVL Span_Start(R8), AX
	MOVL Span_End(R8), BX
	CMPQ BX, text_len+32(FP)
	JA   done
	CMPQ BX, $16
	JB   done
	CMPQ AX, BX
	JAE  done

	// R12 is 1 after a minus sign, and CX counts the other characters.
	XORL  R12, R12
	CMPB  (SI)(AX*1), $0x2d
	SETEQ R12
	MOVQ  BX, CX
	SUBQ  AX, CX
	SUBQ  R12, CX
	LEAQ  -1(CX), AX
	CMPQ  AX, $16
	JAE   done

	// All but digits must be the mark, of which there may be one.
	VPXOR     -16(SI)(BX*1), X2, X0
	VPAND     numberTables_keep(R10)(CX*1), X0, X0
	VPADDUSB  X0, X3, X7
	VPCMPEQB  X0, X1, X8
	VPMOVMSKB X7, AX
	VPMOVMSKB X8, BX
	XORL      AX, BX
	BLSRL     AX, DX
	ORL       DX, BX
	JNZ       done
	ORL       $0x10000, AX
	TZCNTL    AX, AX
	MOVBLZX   numberTables_places(R10)(AX*1), R13
	SHLL      $4, AX
	VPSHUFB   numberTables_closing(R10)(AX*1), X0, X0

	// Digits are joined in twos, fours and eights.
	VPMADDUBSW X4, X0, X0
	VPMADDWD   X5, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X6, X0, X0
	VMOVQ      X0, BX
	MOVL       BX, AX
	SHRQ       $32, BX
	IMUL3Q     $100000000, AX, AX
	ADDQ       BX, AX
	CMPB       float+66(FP), $0
	JNE        asFloat

	// More places than the scale need rounding, and more than 18 digits are an error.
	MOVBLZX scale+65(FP), BX
	SUBQ    R13, BX
	JB      done
	IMULQ   numberTables_powers(R10)(BX*8), AX
	JO      done
	CMPQ    AX, (numberTables_powers+8*18)(R10)
	JAE     done
	NEGQ    R12
	XORQ    R12, AX
	SUBQ    R12, AX

store:
	MOVQ AX, (DI)(R11*8)
	LEAQ (R8)(R9*8), R8
	INCQ R11
	CMPQ R11, into_len+8(FP)
	JB   next

done:
	MOVQ R11, ret+80(FP)
	RET

asFloat:
	// Both operands are exact, so the quotient is correctly rounded.
	CMPQ       AX, (numberTables_powers+8*const_exactFloatDigits)(R10)
	JAE        done
	CMPQ       R13, $const_exactFloatDigits
	JA         done
	VCVTSI2SDQ AX, X2, X7
	VCVTSI2SDQ numberTables_powers(R10)(R13*8), X2, X8
	VDIVSD     X8, X7, X7
	VMOVQ      X7, AX
	SHLQ       $63, R12
	ORQ        R12, AX
	JMP        store

// func readTimesAVX2(into []int64, text []byte, spans *Span, stride int, window *layoutWindow) int
TEXT ·readTimesAVX2(SB), NOSPLIT, $0-80
	MOVQ    into_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    spans+48(FP), R8
	MOVQ    stride+56(FP), R9
	MOVQ    window+64(FP), R10
	LEAQ    ·daysIntoYear(SB), R12
	REPEAT(0x010a010a, X4)

	// The pairs are century, year, month, day, hour, minute, second and none.
	PAIR(0x001f000c00630063, 0x0000003b003b0017, X5) // Their limits: 99, 99, 12, 31, 23, 59, 59.
	PAIR(0x0001002000010064, 0x00000001003c0e10, X6) // Their weights: 100, 1; 32, 1; 3600, 60; 1.
	VMOVDQU layoutWindow_template(R10), Y1
	VMOVDQU layoutWindow_most(R10), Y2
	VMOVDQU layoutWindow_pairs(R10), Y3
	XORL    R11, R11

next:
	MOVL Span_End(R8), BX
	CMPQ BX, text_len+32(FP)
	JA   done
	CMPQ BX, $const_timeWindow
	JB   done
	MOVL BX, AX
	SUBL Span_Start(R8), AX
	CMPQ AX, layoutWindow_length(R10)
	JNE  done

	VPXOR        -32(SI)(BX*1), Y1, Y0
	VPSUBUSB     Y2, Y0, Y7
	VPSHUFB      Y3, Y0, Y0
	VEXTRACTI128 $1, Y0, X8
	VPOR         X8, X0, X0
	VPMADDUBSW   X4, X0, X0
	VPSUBUSW     X5, X0, X8
	VPOR         Y8, Y7, Y7
	VPTEST       Y7, Y7
	JNZ          done
	VPMADDWD     X6, X0, X0

	// As in daysSince1970, with the year in AX and the days in DX.
	VMOVQ   X0, BX
	MOVL    BX, AX
	SHRQ    $32, BX
	MOVWLZX (R12)(BX*2), DX
	TESTL   DX, DX
	JZ      done
	CMPL    BX, $(3*32)
	SBBL    $-400, AX
	IMUL3L  $1461, AX, CX
	SHRL    $2, CX
	ADDL    CX, DX
	IMUL3L  $5243, AX, AX // With the shift, this divides any such year by 100.
	SHRL    $19, AX
	SUBL    AX, DX
	SHRL    $2, AX
	ADDL    AX, DX
	SUBQ    $(const_daysTo1970+1), DX

	IMUL3Q  $86400, DX, DX
	VPEXTRQ $1, X0, BX
	MOVL    BX, AX
	SHRQ    $32, BX
	ADDQ    AX, DX
	ADDQ    BX, DX
	IMUL3Q  $1000, DX, DX

	MOVQ DX, (DI)(R11*8)
	LEAQ (R8)(R9*8), R8
	INCQ R11
	CMPQ R11, into_len+8(FP)
	JB   next

done:
	VZEROUPPER
	MOVQ R11, ret+72(FP)
	RET
