package probe

import (
	"testing"

	"pgregory.net/rapid"
)

func TestPortableLoopsMatchToo(t *testing.T) {
	defer func(avx2 bool) { hasAVX2 = avx2 }(hasAVX2)
	hasAVX2 = false
	rapid.Check(t, checkStatistics)
	rapid.Check(t, checkKernel)
}
