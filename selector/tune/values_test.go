package tune_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector/tune"
)

func TestExamplesHoldNoPathsNumbersOrKeys(t *testing.T) {
	cat := build(t, office().Import("", catalog.Tool{Name: "getUserById", Description: "Runs CI/CD."}))
	for query, want := range map[string]string{
		`copy /payroll to ~ann, .env or C:\Users\Ann`:        "copy … to … … or …",
		`open "/home/ann/My Secret Plans" now`:               "open … now",
		"see https://example.com/用户/田中太郎 or 田中太郎.docx":       "see … or …",
		"请读取，文件/张三/笔记。谢谢":                                    "请读取，…。谢谢",
		"โทร๐๘๑๒๓๔๕๖๗๘ or ０９０１２３４ or 打给一三八零零":                "โทร… or … or 打给…",
		"use sk-live-abc, AbCdEfGh or AKIAIOSFODNNEXAMPLE":   "use … … or …",
		"use qzkxvbnwe, deadbeef or red-horse-blue-staple":   "use … … or …",
		"post to #layoffs with $TOKEN":                       "post to … with …",
		"my password is swordfish and Bearer abc":            "my password is … and Bearer …",
		"call getUserById in CI/CD from my iPhone on GitHub": "call getUserById in CI/CD from my iPhone on GitHub",
	} {
		got := tuned(t, cat, []tune.Case{ask(query, "mail/send")}, nil).Tuning.Tools["mail/send"].Generated.Examples
		if diff := cmp.Diff([]string{want}, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", query, diff)
		}
	}
}
