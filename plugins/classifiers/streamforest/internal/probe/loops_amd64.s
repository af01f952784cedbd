#include "textflag.h"

// Eight lanes read from 4n bytes before the middle of this table have their first n set.
DATA lanes<>+0(SB)/8, $-1
DATA lanes<>+8(SB)/8, $-1
DATA lanes<>+16(SB)/8, $-1
DATA lanes<>+24(SB)/8, $-1
GLOBL lanes<>(SB), RODATA|NOPTR, $64

// LOAD_TAIL puts the CX values at SI, fewer than eight, in Y1 and NaN in its other lanes. Y14 is all ones.
#define LOAD_TAIL \
	LEAQ       lanes<>+32(SB), R8 \
	NEGQ       CX                 \
	VMOVUPS    (R8)(CX*4), Y2     \
	VMASKMOVPS (SI), Y2, Y1       \
	VXORPS     Y14, Y2, Y2        \
	VORPS      Y2, Y1, Y1

#define BROADCAST(bits, x, y) \
	MOVL         $bits, AX \
	VMOVD        AX, x     \
	VBROADCASTSS x, y

// A minimum or maximum with NaN gives its second source, which Go writes first.
#define SUMMARISE \
	VCMPPS $7, Y1, Y1, Y2 \
	VMINPS Y8, Y1, Y8     \
	VMAXPS Y9, Y1, Y9     \
	VSUBPS Y0, Y1, Y1     \
	VANDPS Y2, Y1, Y1     \
	VANDPS Y10, Y2, Y2    \
	VADDPS Y2, Y4, Y4     \
	VADDPS Y1, Y5, Y5     \
	VMULPS Y1, Y1, Y2     \
	VADDPS Y2, Y6, Y6     \
	VMULPS Y1, Y2, Y2     \
	VADDPS Y2, Y7, Y7

#define FOLD(op, y, x) \
	VEXTRACTF128 $1, y, X1    \
	op           X1, x, x     \
	VPERMILPS    $0x4e, x, X1 \
	op           X1, x, x     \
	VMOVSHDUP    x, X1        \
	op           X1, x, x

// func summariseAVX2(x []float32, centre float32, s *summary)
TEXT ·summariseAVX2(SB), NOSPLIT, $0-40
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS centre+24(FP), Y0
	MOVQ         s+32(FP), DI
	VXORPS       Y4, Y4, Y4
	VXORPS       Y5, Y5, Y5
	VXORPS       Y6, Y6, Y6
	VXORPS       Y7, Y7, Y7
	VPCMPEQD     Y14, Y14, Y14
	BROADCAST(0x7f800000, X8, Y8)
	BROADCAST(0xff800000, X9, Y9)
	BROADCAST(0x3f800000, X10, Y10)

loop:
	CMPQ    CX, $8
	JLT     tail
	VMOVUPS (SI), Y1
	SUMMARISE
	ADDQ    $32, SI
	SUBQ    $8, CX
	JMP     loop

tail:
	TESTQ CX, CX
	JZ    done
	LOAD_TAIL
	SUMMARISE

done:
	VHADDPS      Y5, Y4, Y4
	VHADDPS      Y7, Y6, Y6
	VHADDPS      Y6, Y4, Y4
	VEXTRACTF128 $1, Y4, X1
	VADDPS       X1, X4, X4
	VMOVUPS      X4, (DI)
	FOLD(VMINPS, Y8, X8)
	FOLD(VMAXPS, Y9, X9)
	VMOVSS       X8, 16(DI)
	VMOVSS       X9, 20(DI)
	VZEROUPPER
	RET

#define SUM \
	VCMPPS $7, Y1, Y1, Y2 \
	VANDPS Y2, Y1, Y1     \
	VPSUBD Y2, Y4, Y4     \
	VADDPS Y1, Y5, Y5

// func meanAVX2(x []float32) float32
TEXT ·meanAVX2(SB), NOSPLIT, $0-28
	MOVQ     x_base+0(FP), SI
	MOVQ     x_len+8(FP), CX
	VXORPS   Y4, Y4, Y4
	VXORPS   Y5, Y5, Y5
	VPCMPEQD Y14, Y14, Y14

loop:
	CMPQ    CX, $8
	JLT     tail
	VMOVUPS (SI), Y1
	SUM
	ADDQ    $32, SI
	SUBQ    $8, CX
	JMP     loop

tail:
	LOAD_TAIL
	SUM
	VCVTDQ2PS    Y4, Y4
	VHADDPS      Y4, Y5, Y5
	VHADDPS      Y5, Y5, Y5
	VEXTRACTF128 $1, Y5, X1
	VADDPS       X1, X5, X5
	VMOVSHDUP    X5, X4
	VDIVSS       X4, X5, X5
	VMOVSS       X5, ret+24(FP)
	VZEROUPPER
	RET

#define COUNT \
	VCMPPS    $0x1e, Y0, Y1, Y2 \
	VCMPPS    $7, Y1, Y1, Y1    \
	VMOVMSKPS Y2, R9            \
	VMOVMSKPS Y1, R10           \
	POPCNTL   R9, R9            \
	POPCNTL   R10, R10          \
	ADDQ      R9, AX            \
	ADDQ      R10, BX

// func countAboveAVX2(x []float32, level float32) (above, known int)
TEXT ·countAboveAVX2(SB), NOSPLIT, $0-48
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS level+24(FP), Y0
	VPCMPEQD     Y14, Y14, Y14
	XORL         AX, AX
	XORL         BX, BX

loop:
	CMPQ    CX, $8
	JLT     tail
	VMOVUPS (SI), Y1
	COUNT
	ADDQ    $32, SI
	SUBQ    $8, CX
	JMP     loop

tail:
	TESTQ CX, CX
	JZ    done
	LOAD_TAIL
	COUNT

done:
	MOVQ AX, above+32(FP)
	MOVQ BX, known+40(FP)
	VZEROUPPER
	RET

// THREE_TAPS sums the taps whose offsets start so many bytes into the list.
#define THREE_TAPS(at, sum) \
	MOVQ    (at)(DX), R8         \
	MOVQ    (at+8)(DX), R9       \
	MOVQ    (at+16)(DX), R10     \
	VMOVUPS (BX)(R8*4), sum      \
	VADDPS  (BX)(R9*4), sum, sum \
	VADDPS  (BX)(R10*4), sum, sum

// func convolveAVX2(out, x, padded []float32, offsets *[9]int)
TEXT ·convolveAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ padded_base+48(FP), BX
	MOVQ offsets+72(FP), DX

loop:
	TESTQ   CX, CX
	JZ      done
	THREE_TAPS(0, Y0)
	THREE_TAPS(24, Y1)
	THREE_TAPS(48, Y2)
	VMOVUPS (SI), Y3
	VSUBPS  Y3, Y3, Y3
	VADDPS  Y0, Y0, Y0
	VSUBPS  Y1, Y0, Y0
	VSUBPS  Y2, Y0, Y0
	VADDPS  Y3, Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	ADDQ    $32, BX
	SUBQ    $8, CX
	JMP     loop

done:
	VZEROUPPER
	RET
