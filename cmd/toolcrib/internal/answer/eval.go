package answer

import (
	"time"

	"github.com/toolcrib/toolcrib/selector/tune"
)

// An Evaluation is the answer of "toolcrib eval".
type Evaluation struct {
	Figures
	Groups        []Group          `json:"groups,omitempty"`
	Misses        []Miss           `json:"misses"`
	PreloadMisses []PreloadMiss    `json:"preload_misses"`
	Confusions    []tune.Confusion `json:"confusions"`
}

// EvaluationOf restates a report, whose selector took build to make.
func EvaluationOf(r *tune.Report, build time.Duration, groups []Group) Evaluation {
	misses := make([]Miss, len(r.Misses))
	for i, m := range r.Misses {
		misses[i] = Miss{m.Case.Origin, m.Case.Query, m.Case.Tags, matchesOf(m.Want)[0], m.Rank, matchesOf(m.Ahead...)}
	}
	unready := make([]PreloadMiss, len(r.PreloadMisses))
	for i, m := range r.PreloadMisses {
		unready[i] = PreloadMissOf(m)
	}
	return Evaluation{FiguresOf(r, build), groups, misses, unready, OrEmpty(r.Confusions)}
}

// Figures are the numbers of a [tune.Report].
type Figures struct {
	tune.Metrics
	tune.PreloadMetrics
	tune.TaskMetrics
	PreloadThreshold float64 `json:"preload_threshold"`
	BoundTokens      float64 `json:"bound_tokens"`
	P50              float64 `json:"p50_us"`
	Build            float64 `json:"build_ms"`
	Seen             int     `json:"seen"`
	ModelWritten     int     `json:"model_written"`
}

// FiguresOf is [EvaluationOf] without the lists.
func FiguresOf(r *tune.Report, build time.Duration) Figures {
	return Figures{
		Metrics: r.Metrics, PreloadMetrics: r.PreloadMetrics, TaskMetrics: r.TaskMetrics,
		PreloadThreshold: r.PreloadThreshold, BoundTokens: r.BoundTokens,
		P50: float64(r.P50) / float64(time.Microsecond), Build: float64(build) / float64(time.Millisecond),
		Seen: r.Seen, ModelWritten: r.ModelWritten,
	}
}

// A Group is the figures of the cases that have one value in the column of --by.
type Group struct {
	Value string `json:"value"`
	Figures
}

// A Miss is a [tune.Miss].
type Miss struct {
	Origin string   `json:"origin"`
	Query  string   `json:"query"`
	Tags   []string `json:"tags,omitempty"`
	Want   Match    `json:"want"`
	Rank   int      `json:"rank"`
	Ahead  []Match  `json:"ahead"`
}

// A PreloadMiss is a [tune.PreloadMiss].
type PreloadMiss struct {
	Origin string `json:"origin"`
	Turn   int    `json:"turn,omitempty"`
	Query  string `json:"query"`
	Tool   string `json:"tool"`
	Cause  string `json:"cause"`
}

// PreloadMissOf restates m. The query of a task is the user's message in that turn.
func PreloadMissOf(m tune.PreloadMiss) PreloadMiss {
	query := m.Case.Query
	if m.Turn > 0 {
		query = m.Case.Turns[m.Turn-1].User
	}
	return PreloadMiss{m.Case.Origin, m.Turn, query, m.Tool.ID(), m.Cause}
}

// A Difference is a [tune.Difference].
type Difference struct {
	Change      float64 `json:"change"`
	P           float64 `json:"p"`
	WithinNoise bool    `json:"within_noise"`
	Won         []Case  `json:"won"`
	Lost        []Case  `json:"lost"`
}

// A Case is a [tune.Case] that says where it is from.
type Case struct {
	Origin string `json:"origin"`
	tune.Case
}

// DifferenceOf restates d.
func DifferenceOf(d tune.Difference) Difference {
	withOrigins := func(cases []tune.Case) []Case {
		all := make([]Case, len(cases))
		for i, c := range cases {
			all[i] = Case{c.Origin, c}
		}
		return all
	}
	return Difference{d.Change, d.P, d.WithinNoise(), withOrigins(d.Won), withOrigins(d.Lost)}
}
