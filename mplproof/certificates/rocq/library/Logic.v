(* The rules that act on formulas: finiteness, integers, case splits, substitution and induction. *)
Require Import Lia.
From Mplproof Require Export Values.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

Ltac destruct_values :=
  repeat match goal with
         | H : is_finite _ |- _ => destruct H as [? ->]
         | H : is_integral _ |- _ => destruct H as [? ->]
         end.

(* Finiteness. *)
Lemma finite_leaf x : is_finite (Fin x). Proof. now exists x. Qed.
Lemma finite_value a x : a = Fin x -> is_finite a. Proof. now exists x. Qed.
Ltac compute_finite := intros; destruct_values; eexists; reflexivity.
Lemma finite_add a b : is_finite a -> is_finite b -> is_finite (vadd a b). Proof. compute_finite. Qed.
Lemma finite_mul a b : is_finite a -> is_finite b -> is_finite (vmul a b). Proof. compute_finite. Qed.
Lemma finite_max a b : is_finite a -> is_finite b -> is_finite (vmax a b). Proof. compute_finite. Qed.
Lemma finite_min a b : is_finite a -> is_finite b -> is_finite (vmin a b). Proof. compute_finite. Qed.
Lemma finite_neg a : is_finite a -> is_finite (vneg a). Proof. compute_finite. Qed.
Lemma finite_abs a : is_finite a -> is_finite (vabs a). Proof. compute_finite. Qed.
Lemma finite_floor a : is_finite a -> is_finite (vfloor a). Proof. compute_finite. Qed.
Lemma finite_ceil a : is_finite a -> is_finite (vceil a). Proof. compute_finite. Qed.
Lemma finite_exp a : is_finite a -> is_finite (vexp a). Proof. compute_finite. Qed.
Lemma finite_sin a : is_finite a -> is_finite (vsin a). Proof. compute_finite. Qed.
Lemma finite_cos a : is_finite a -> is_finite (vcos a). Proof. compute_finite. Qed.
Lemma finite_atan a : is_finite a -> is_finite (vatan a). Proof. compute_finite. Qed.
Lemma finite_sinh a : is_finite a -> is_finite (vsinh a).
Proof. intros [x ->]. unfold vsinh. compute_value. apply finite_leaf. Qed.
Lemma finite_cosh a : is_finite a -> is_finite (vcosh a).
Proof. intros [x ->]. unfold vcosh. compute_value. apply finite_leaf. Qed.
Lemma finite_tanh a : is_finite a -> is_finite (vtanh a).
Proof. intros [x ->]. pose proof (exp_pos (2 * x)). unfold vtanh. compute_value. apply finite_leaf. Qed.
Lemma finite_pow n a : is_finite a -> is_finite (vpow a (Fin (IZR (Z.of_nat n)))).
Proof. intros [x E]. exact (finite_value (val_pow_natural n E eq_refl)). Qed.
Lemma finite_div a b : is_finite a -> is_finite b -> vne b (Fin 0) -> is_finite (vdiv a b).
Proof. intros [x ->] [y ->] N. compute_relation. compute_value. apply finite_leaf. Qed.
Lemma finite_div_constant a y : is_finite a -> y <> 0 -> is_finite (vdiv a (Fin y)).
Proof. intros [x E] N. exact (finite_value (val_div E eq_refl N)). Qed.
Lemma finite_H a : is_finite a -> vle (Fin 0) a -> vle a (Fin 1) -> is_finite (vH a).
Proof. intros [x ->] L U. compute_relation. unfold vH. compute_value; apply finite_leaf. Qed.
Lemma finite_by_difference a : veq (vadd a (vneg a)) (Fin 0) -> is_finite a.
Proof. intros [_ E]. destruct a; try easy. apply finite_leaf. Qed.
Arguments finite_by_difference : clear implicits.

(* Integers. *)
Lemma integral_finite a : is_integral a -> is_finite a. Proof. intros [n ->]. apply finite_leaf. Qed.
Lemma integral_value n a : a = Fin (IZR n) -> is_integral a. Proof. now exists n. Qed.
Arguments integral_value n [a].
Lemma integral_leaf n : is_integral (Fin (IZR n)). Proof. now exists n. Qed.
Lemma integral_variable x : is_integer x -> is_integral (Fin x). Proof. intros [n ->]. now exists n. Qed.
Lemma integral_add a b : is_integral a -> is_integral b -> is_integral (vadd a b).
Proof. intros [m ->] [n ->]. exists (m + n)%Z. now rewrite plus_IZR. Qed.
Lemma integral_mul a b : is_integral a -> is_integral b -> is_integral (vmul a b).
Proof. intros [m ->] [n ->]. exists (m * n)%Z. now rewrite mult_IZR. Qed.
Lemma integral_neg a : is_integral a -> is_integral (vneg a).
Proof. intros [m ->]. exists (- m)%Z. now rewrite opp_IZR. Qed.
Lemma integral_max a b : is_integral a -> is_integral b -> is_integral (vmax a b).
Proof. intros [m ->] [n ->]. cbn. unfold Rmax. destruct Rle_dec; apply integral_leaf. Qed.
Lemma integral_min a b : is_integral a -> is_integral b -> is_integral (vmin a b).
Proof. intros. apply integral_neg, integral_max; now apply integral_neg. Qed.
Lemma integral_abs a : is_integral a -> is_integral (vabs a).
Proof. intros [m ->]. exists (Z.abs m). now rewrite abs_IZR. Qed.
Lemma integral_floor a : is_finite a -> is_integral (vfloor a). Proof. intros [x ->]. apply integral_leaf. Qed.
Lemma integral_ceil a : is_finite a -> is_integral (vceil a).
Proof. intro. now apply integral_neg, integral_floor, finite_neg. Qed.
Lemma integral_pow a b : is_integral a -> is_integral b -> vle (Fin 0) b -> is_integral (vpow a b).
Proof.
  intros [m ->] [n ->] N%vle_finite%le_IZR. exists (m ^ Z.of_nat (Z.to_nat n))%Z. rewrite <- pow_IZR.
  apply val_pow_natural; [easy | now rewrite Z2Nat.id].
Qed.
Lemma integral_pow_natural n a : is_integral a -> is_integral (vpow a (Fin (IZR (Z.of_nat n)))).
Proof. intro A. apply (integral_pow A (integral_leaf _)), vle_finite, IZR_le. lia. Qed.
Lemma no_integer_between a b x y :
  is_integral a -> is_integral b -> a = Fin x -> b = Fin y -> 0 < x - y -> 0 < 1 - (x - y) -> False.
Proof.
  intros [m ->] [n ->] [= <-] [= <-] L U.
  assert (n < m)%Z by (apply lt_IZR; lra). assert (m < n + 1)%Z by (apply lt_IZR; rewrite plus_IZR; lra). lia.
Qed.
Lemma tighten_integers a b : is_integral a -> is_integral b -> vlt a b -> vle (vadd a (Fin 1)) b.
Proof. intros [m ->] [n ->] L%lt_IZR. apply vle_finite. rewrite <- plus_IZR. apply IZR_le. lia. Qed.
Lemma integer_natural x : is_integer x -> 0 <= x -> exists n, x = INR n.
Proof. intros [z ->] P%le_IZR. exists (Z.to_nat z). now rewrite INR_IZR_INZ, Z2Nat.id. Qed.

(* Substitution. *)
Lemma finite_real a : is_finite a -> exists x, a = Fin x /\ True. Proof. intros [x ->]. now exists x. Qed.
Lemma integral_real a : is_integral a -> exists x, a = Fin x /\ is_integer x.
Proof. intros [n ->]. exists (IZR n). split; [easy | now exists n]. Qed.
Lemma name_finite (P : Prop) a : is_finite a -> (forall x, veq (Fin x) a -> P) -> P.
Proof. intros [x ->] H. now apply (H x). Qed.
Lemma name_integral (P : Prop) a : is_integral a -> (forall x, is_integer x -> veq (Fin x) a -> P) -> P.
Proof. intros [n ->] H. apply (H (IZR n)); [now exists n | easy]. Qed.
Lemma transport (P : value -> Prop) a b : a = b -> P a -> P b. Proof. congruence. Qed.
Lemma veq_equal a b : veq a b -> a = b. Proof. now intros []. Qed.
Arguments name_finite P [a].
Arguments name_integral P [a].
Arguments transport P [a b].

(* Case splits. *)
Lemma either (P A B : Prop) : A \/ B -> (A -> P) -> (B -> P) -> P. Proof. tauto. Qed.
Arguments either P [A B].
Ltac prove_cases := intros [x ->] [y ->]; compute_relation; lra.
Lemma cases_lt a b : is_finite a -> is_finite b -> vlt a b \/ vle b a. Proof. prove_cases. Qed.
Lemma cases_le a b : is_finite a -> is_finite b -> vle a b \/ vlt b a. Proof. prove_cases. Qed.
Lemma cases_eq a b : is_finite a -> is_finite b -> veq a b \/ vne a b. Proof. prove_cases. Qed.
Lemma cases_ne a b : is_finite a -> is_finite b -> vne a b \/ veq a b. Proof. prove_cases. Qed.
Lemma exclusive_lt a b : vlt a b -> vle b a -> False.
Proof. destruct a, b; try (decide_special; fail). compute_relation. lra. Qed.
Lemma exclusive_le a b : vle a b -> vlt b a -> False. Proof. eauto using exclusive_lt. Qed.
Lemma exclusive_eq a b : veq a b -> vne a b -> False. Proof. intros [_ <-] N. destruct a, N; cbn in *; lra. Qed.
Lemma exclusive_ne a b : vne a b -> veq a b -> False. Proof. eauto using exclusive_eq. Qed.
Lemma branches_max a b : is_finite a -> is_finite b -> vmax a b = a /\ vle b a \/ vmax a b = b /\ vle a b.
Proof. intros [x ->] [y ->]. compute_relation. cbn. unfold Rmax. destruct Rle_dec; intuition lra. Qed.
Lemma branches_min a b : is_finite a -> is_finite b -> vmin a b = a /\ vle a b \/ vmin a b = b /\ vle b a.
Proof.
  intros [x ->] [y ->]. compute_relation. cbn. unfold Rmax.
  destruct Rle_dec; rewrite Ropp_involutive; intuition lra.
Qed.
Lemma branches_abs a : is_finite a -> vabs a = a /\ vle (vneg a) a \/ vabs a = vneg a /\ vle a (vneg a).
Proof. intros [x ->]. cbn. compute_relation. unfold Rabs. destruct Rcase_abs; intuition lra. Qed.

(* Induction from `start`, upwards or downwards. *)
Lemma induction_up (P : value -> Prop) start a : is_integral start -> is_integral a -> vle start a -> P start ->
  (forall x, is_integer x -> vle start (Fin x) -> P (Fin x) -> P (vadd (Fin x) (Fin 1))) -> P a.
Proof.
  intros [m ->] [n ->] L%vle_finite%le_IZR B S. revert n L. apply Zlt_lower_bound_ind. intros n IH L.
  destruct (Z.eq_dec n m) as [->|]; [easy|]. replace n with (n - 1 + 1)%Z by lia. rewrite plus_IZR.
  apply S; [now eexists | apply vle_finite, IZR_le; lia | apply IH; lia].
Qed.
Lemma induction_down (P : value -> Prop) start a : is_integral start -> is_integral a -> vle a start -> P start ->
  (forall x, is_integer x -> vle (Fin x) start -> P (Fin x) -> P (vadd (Fin x) (vneg (Fin 1)))) -> P a.
Proof.
  intros [m ->] [n ->] L B S. rewrite <- (Ropp_involutive (IZR n)).
  apply (@induction_up (fun b => P (vneg b)) (vneg (Fin (IZR m))) (vneg (Fin (IZR n))));
    try apply integral_neg, integral_leaf; cbn; compute_relation; [lra | now rewrite Ropp_involutive |].
  intros x [k ->] K H. rewrite Ropp_plus_distr.
  apply S; [exists (- k)%Z; now rewrite opp_IZR | compute_relation; lra | easy].
Qed.
Arguments induction_up P [start a].
Arguments induction_down P [start a].

(* The kernel's axioms about floor and ceil. *)
Lemma floor_bounds x : vlt (vadd (Fin x) (vneg (Fin 1))) (vfloor (Fin x)) /\ vle (vfloor (Fin x)) (Fin x).
Proof. cbn. compute_relation. generalize (base_Int_part x). lra. Qed.
Lemma ceil_bounds x : vle (Fin x) (vceil (Fin x)) /\ vlt (vceil (Fin x)) (vadd (Fin x) (Fin 1)).
Proof. cbn. compute_relation. generalize (base_Int_part (- x)). lra. Qed.
