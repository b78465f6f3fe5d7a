(* Signs of constants, by interval arithmetic. Only files that need it import this, since it loads slowly. *)
From Interval Require Export Tactic.
From Mplproof Require Import Algebra.

Ltac unfold_roots :=
  repeat match goal with
         | |- context [root ?q ?a] => rewrite (@root_positive q a) by interval with (i_prec 100)
         end;
  cbn [Z.of_nat Pos.of_succ_nat Pos.succ].
Ltac prove_constant := unfold_roots; first [interval with (i_prec 70) | interval with (i_prec 1100)].
