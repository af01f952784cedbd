package engine_test

import (
	"testing"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine"
)

func TestATypedLineInCompanyGivesNoShareToNobody(t *testing.T) {
	finals := play(engine.Config{}, nil, parse(t, `
		{"t":0,"presence":{"person":"ben","present":true}}
		{"t":1,"words":{"person":"ana","text":"did you see the game?","typed":true}}`)).finals()
	if len(finals) != 1 {
		t.Fatalf("final judgements: %v", finals)
	}
	if _, listed := finals[0].PAddressee[contracts.Other]; listed || finals[0].PAddressee["ben"] == 0 {
		t.Errorf("p_addressee is %v", finals[0].PAddressee)
	}
}
