(* Lemmas about real terms: signs, logarithms, angles, congruence, and the ranges of generators. *)
Require Export Reals Lra.
From Mplproof Require Export Semantics.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

(* Closes the side conditions of `field`, given `p <> 0` for each factor p of a denominator. *)
Ltac solve_nonzero :=
  repeat split;
  first [ assumption
        | match goal with H : _ <> 0 |- _ => let E := fresh in intro E; apply H; clear - E; lra end ].

(* Signs. *)
Lemma pos_cast a b : b = a -> 0 < a -> 0 < b. Proof. congruence. Qed.
Lemma nonneg_cast a b : b = a -> 0 <= a -> 0 <= b. Proof. congruence. Qed.
Lemma pos_weaken a : 0 < a -> 0 <= a. Proof. lra. Qed.
Lemma pos_nonzero a : 0 < a -> a <> 0. Proof. lra. Qed.
Lemma neg_nonzero a : 0 < - a -> a <> 0. Proof. lra. Qed.
Lemma pos_gap a b : a < b -> 0 < b - a. Proof. lra. Qed.
Lemma gap_lt a b : 0 < b - a -> a < b. Proof. lra. Qed.
Lemma gap_zero a : 0 <= a - a. Proof. lra. Qed.
Lemma pos_integer p : 0 < IZR (Zpos p). Proof. now apply IZR_lt. Qed.
Lemma pos_add_pos_pos a b : 0 < a -> 0 < b -> 0 < a + b. Proof. lra. Qed.
Lemma pos_add_pos_nonneg a b : 0 < a -> 0 <= b -> 0 < a + b. Proof. lra. Qed.
Lemma pos_add_nonneg_pos a b : 0 <= a -> 0 < b -> 0 < a + b. Proof. lra. Qed.
Lemma nonneg_add a b : 0 <= a -> 0 <= b -> 0 <= a + b. Proof. lra. Qed.
Lemma pos_mul a b : 0 < a -> 0 < b -> 0 < a * b. Proof. nra. Qed.
Lemma nonneg_mul a b : 0 <= a -> 0 <= b -> 0 <= a * b. Proof. nra. Qed.
Lemma nonneg_null a b : b = 0 -> 0 <= a * b. Proof. nra. Qed.
Lemma pos_div a b : 0 < a -> 0 < b -> 0 < a / b. Proof. apply Rdiv_lt_0_compat. Qed.
Lemma nonneg_div a b : 0 <= a -> 0 < b -> 0 <= a / b.
Proof. intros A B%Rinv_0_lt_compat. unfold Rdiv. nra. Qed.
Lemma pos_pow n a : 0 < a -> 0 < a ^ n. Proof. apply pow_lt. Qed.
Lemma nonneg_pow n a : 0 <= a -> 0 <= a ^ n. Proof. apply pow_le. Qed.
Lemma nonneg_square a : 0 <= a * a. Proof. nra. Qed.
Lemma nonzero_mul a b : a <> 0 -> b <> 0 -> a * b <> 0.
Proof. apply Rmult_integral_contrapositive_currified. Qed.
Lemma nonzero_div a b : a <> 0 -> b <> 0 -> a / b <> 0.
Proof. intros. apply nonzero_mul; auto using Rinv_neq_0_compat. Qed.
Lemma nonzero_pow n a : a <> 0 -> a ^ n <> 0. Proof. apply pow_nonzero. Qed.
Lemma nonzero_neg a : a <> 0 -> - a <> 0. Proof. lra. Qed.
Lemma opposite_signs a b : 0 < a - b -> 0 <= b - a -> False. Proof. lra. Qed.

(* Comparison of two sides under an increasing function. *)
Lemma pos_sides_exp a b : 0 < exp a - exp b -> 0 < a - b.
Proof. intro. apply pos_gap, exp_lt_inv. lra. Qed.
Lemma nonneg_sides_exp a b : 0 <= exp a - exp b -> 0 <= a - b.
Proof. intro. destruct (Rlt_le_dec a b) as [L%exp_increasing|]; lra. Qed.
Lemma pos_sides_ln a b : 0 < a -> 0 < b -> 0 < ln a - ln b -> 0 < a - b.
Proof. intros. apply pos_gap, ln_lt_inv; lra. Qed.
Lemma nonneg_sides_ln a b : 0 < a -> 0 < b -> 0 <= ln a - ln b -> 0 <= a - b.
Proof. intros. destruct (Rlt_le_dec a b) as [L%ln_increasing|]; lra. Qed.
Lemma pos_sides_square a b : 0 <= a -> 0 < a * a - b * b -> 0 < a - b. Proof. nra. Qed.
Lemma nonneg_sides_square a b : 0 <= a -> 0 <= a * a - b * b -> 0 <= a - b. Proof. nra. Qed.

(* Case splits on the position of x. *)
Lemma trichotomy (P : Prop) x r : (x < r -> P) -> (x = r -> P) -> (r < x -> P) -> P.
Proof. destruct (Rtotal_order x r) as [|[|]]; auto. Qed.
Lemma overlapping_cases (P : Prop) x a b : 0 < b - a -> (0 < b - x -> P) -> (0 < x - a -> P) -> P.
Proof. intros L A B. destruct (Rlt_le_dec x b); [apply A | apply B]; lra. Qed.
Arguments trichotomy : clear implicits.
Arguments overlapping_cases P x [a b].

(* Logarithms. `a = exp l` states that a is positive and has the logarithm l. *)
Definition root (q : nat) (a : R) := if Rlt_dec 0 a then exp (ln a / IZR (Z.of_nat q)) else 0.
Lemma log_base a : 0 < a -> a = exp (ln a). Proof. intro. now rewrite exp_ln. Qed.
Lemma log_one : 1 = exp 0. Proof. now rewrite exp_0. Qed.
Lemma log_mul a b k l : a = exp k -> b = exp l -> a * b = exp (k + l).
Proof. intros -> ->. now rewrite exp_plus. Qed.
Lemma log_div a b k l : a = exp k -> b = exp l -> a / b = exp (k - l).
Proof. intros -> ->. unfold Rminus. now rewrite exp_plus, exp_Ropp. Qed.
Lemma log_pow n a l : a = exp l -> a ^ n = exp (IZR (Z.of_nat n) * l).
Proof.
  intros ->. rewrite <- INR_IZR_INZ, <- Rpower_pow by apply exp_pos. unfold Rpower. now rewrite ln_exp.
Qed.
Lemma root_positive q a : 0 < a -> root q a = exp (ln a / IZR (Z.of_nat q)).
Proof. intro. unfold root. now destruct Rlt_dec. Qed.
Lemma log_root q a l : a = exp l -> root q a = exp (l / IZR (Z.of_nat q)).
Proof. intros ->. now rewrite root_positive, ln_exp by apply exp_pos. Qed.
Lemma log_positive a l : a = exp l -> 0 < a. Proof. intros ->. apply exp_pos. Qed.
Lemma log_ln a b k l : a = b -> k = l -> b = exp k -> ln a = l. Proof. intros -> -> ->. apply ln_exp. Qed.
Lemma log_exp a b k l : a = b -> k = l -> a = exp k -> exp l = b. Proof. congruence. Qed.
Lemma log_equal a b k l : a = exp k -> b = exp l -> k = l -> a = b. Proof. congruence. Qed.
Lemma eq_ln_exp a b : exp a = b -> a = ln b. Proof. intros <-. now rewrite ln_exp. Qed.
Lemma root_refine q k a : 0 < a -> root (S q) a = root (S q * S k) a ^ S k.
Proof.
  intro P. rewrite (log_pow _ (root_positive _ P)), root_positive, Nat2Z.inj_mul, mult_IZR by easy.
  f_equal. field. split; apply pos_nonzero, pos_integer.
Qed.
Lemma root_power q a : 0 < a -> root (S q) a ^ S q = a.
Proof.
  intro P. rewrite (log_pow _ (root_positive _ P)), <- exp_ln by easy.
  f_equal. field. apply pos_nonzero, pos_integer.
Qed.
Lemma root_zero q : root q 0 = 0. Proof. unfold root. destruct Rlt_dec; lra. Qed.
Lemma sqrt_root a : 0 < a -> sqrt a = root 2 a.
Proof. intro. rewrite root_positive, <- Rpower_sqrt by easy. unfold Rpower. f_equal. cbn. lra. Qed.

(* Angles. `has_angle t c s` states that t has the cosine c and the sine s. *)
Variant has_angle (t c s : R) : Prop := Angle (_ : cos t = c) (_ : sin t = s).
Lemma angle_base t : has_angle t (cos t) (sin t). Proof. easy. Qed.
Lemma angle_zero : has_angle 0 1 0. Proof. split; [apply cos_0 | apply sin_0]. Qed.
Lemma angle_pi2 : has_angle (PI / 2) 0 1. Proof. split; [apply cos_PI2 | apply sin_PI2]. Qed.
Lemma angle_pi4 : has_angle (PI / 4) (1 / root 2 2) (1 / root 2 2).
Proof. rewrite <- sqrt_root by lra. split; [apply cos_PI4 | apply sin_PI4]. Qed.
Lemma angle_pi6 : has_angle (PI / 6) (root 2 3 / 2) (1 / 2).
Proof. rewrite <- sqrt_root by lra. split; [apply cos_PI6 | apply sin_PI6]. Qed.
Lemma angle_neg t c s : has_angle t c s -> has_angle (- t) c (- s).
Proof. intros [<- <-]. split; [apply cos_neg | apply sin_neg]. Qed.
Lemma angle_add t c s u d r : has_angle t c s -> has_angle u d r -> has_angle (t + u) (c * d - s * r) (s * d + c * r).
Proof. intros [<- <-] [<- <-]. split; [apply cos_plus | apply sin_plus]. Qed.
Lemma angle_cast t c s u d r : has_angle t c s -> t = u -> c = d -> s = r -> has_angle u d r.
Proof. congruence. Qed.
Lemma angle_cos t c s : has_angle t c s -> cos t = c. Proof. now intros []. Qed.
Lemma angle_sin t c s : has_angle t c s -> sin t = s. Proof. now intros []. Qed.
Lemma sin_square t : sin t ^ 2 = 1 - cos t ^ 2. Proof. generalize (sin2_cos2 t). unfold Rsqr. lra. Qed.
Lemma atan_negated a b r : a = - b -> atan b = r -> atan a = - r. Proof. intros -> <-. apply atan_opp. Qed.
Lemma atan_exact a t c s : has_angle t c s -> 0 < t -> 0 < PI / 2 - t -> s / c = a -> atan a = t.
Proof. intros [<- <-] ? ? <-. apply atan_tan. lra. Qed.

(* Congruence under each operation. *)
Lemma eq_cast (a x y : R) : a = x -> x = y -> a = y. Proof. congruence. Qed.
Lemma eq_add a b x y : a = x -> b = y -> a + b = x + y. Proof. congruence. Qed.
Lemma eq_sub a b x y : a = x -> b = y -> a - b = x - y. Proof. congruence. Qed.
Lemma eq_mul a b x y : a = x -> b = y -> a * b = x * y. Proof. congruence. Qed.
Lemma eq_div a b x y : a = x -> b = y -> a / b = x / y. Proof. congruence. Qed.
Lemma eq_neg a x : a = x -> - a = - x. Proof. congruence. Qed.
Lemma eq_pow n a x : a = x -> a ^ n = x ^ n. Proof. congruence. Qed.
Lemma eq_call (f : R -> R) a x : a = x -> f a = f x. Proof. congruence. Qed.
Lemma lt_cast_left a b x : a = b -> a < x -> b < x. Proof. congruence. Qed.
Lemma lt_cast_right a b x : a = b -> x < a -> x < b. Proof. congruence. Qed.

(* Ranges of generators. *)
Lemma pos_above_one g l : g = exp l -> 0 < l -> 0 < g - 1.
Proof. intros -> L%exp_increasing. rewrite exp_0 in L. lra. Qed.
Lemma pos_below_one g l : g = exp l -> 0 < - l -> 0 < 1 - g.
Proof. intros -> L. generalize (exp_increasing l 0). rewrite exp_0. lra. Qed.
Lemma pos_ln u : 0 < u - 1 -> 0 < ln u. Proof. intro. rewrite <- ln_1. apply ln_increasing; lra. Qed.
Lemma pos_minus_ln u : 0 < u -> 0 < 1 - u -> 0 < - ln u.
Proof. intros. generalize (ln_increasing u 1). rewrite ln_1. lra. Qed.
Lemma nonneg_above_one g l : g = exp l -> 0 <= l -> 0 <= g - 1.
Proof. intros E [L|<-]; [left; exact (pos_above_one E L) | rewrite exp_0 in E; lra]. Qed.
Lemma nonneg_below_one g l : g = exp l -> 0 <= - l -> 0 <= 1 - g.
Proof. intros E [L|L]; [left; exact (pos_below_one E L) | replace l with 0 in E by lra; rewrite exp_0 in E; lra]. Qed.
Lemma nonneg_ln u : 0 <= u - 1 -> 0 <= ln u.
Proof. intros [L|L]; [left; now apply pos_ln | replace u with 1 by lra; rewrite ln_1; lra]. Qed.
Lemma nonneg_minus_ln u : 0 < u -> 0 <= 1 - u -> 0 <= - ln u.
Proof. intros P [L|L]; [left; now apply pos_minus_ln | replace u with 1 by lra; rewrite ln_1; lra]. Qed.
Lemma cos_above t : 0 <= cos t + 1. Proof. generalize (COS_bound t). lra. Qed.
Lemma cos_below t : 0 <= 1 - cos t. Proof. generalize (COS_bound t). lra. Qed.
Lemma cos_positive t : 0 < PI / 2 - t -> 0 < PI / 2 + t -> 0 < cos t. Proof. intros. apply cos_gt_0; lra. Qed.
Lemma cos_above_strict t : 0 < PI - t -> 0 < PI + t -> 0 < cos t + 1.
Proof.
  intros. replace t with (2 * (t / 2)) by lra. rewrite cos_2a_cos. generalize (cos_gt_0 (t / 2)). nra.
Qed.
Lemma cos_below_strict t : t <> 0 -> 0 < PI * 2 - t -> 0 < PI * 2 + t -> 0 < 1 - cos t.
Proof.
  intros N ? ?. replace t with (2 * (t / 2)) by lra. rewrite cos_2a_sin.
  destruct (Rdichotomy _ _ N); [generalize (sin_lt_0_var (t / 2)) | generalize (sin_gt_0 (t / 2))]; nra.
Qed.
Lemma sin_as_cos t : sin t = cos (t - PI / 2).
Proof. rewrite <- cos_shift, <- cos_neg. f_equal. lra. Qed.
Lemma pos_atan u : 0 < u -> 0 < atan u. Proof. rewrite <- atan_0 at 2. apply atan_increasing. Qed.
Lemma pos_minus_atan u : 0 < - u -> 0 < - atan u. Proof. rewrite <- atan_opp. apply pos_atan. Qed.

(* Bounds on the commonest constants, which save loading the Interval library. *)
Lemma exp_above_power n x : 0 < x -> (1 + x) ^ n <= exp (IZR (Z.of_nat n) * x).
Proof. intro P. rewrite <- (log_pow n eq_refl). apply pow_incr. generalize (exp_ineq1 x). lra. Qed.
Lemma exp_below_power n x : 0 < x < 1 -> exp (IZR (Z.of_nat n) * x) * (1 - x) ^ n <= 1.
Proof.
  intro P. rewrite <- (log_pow n eq_refl), <- Rpow_mult_distr. rewrite <- (pow1 n) at 2. apply pow_incr.
  assert (exp x * exp (- x) = 1) by (rewrite <- exp_plus, Rplus_opp_r; apply exp_0).
  generalize (exp_pos x) (exp_ineq1 (- x)). nra.
Qed.
Lemma ln2_above : 0 < ln 2 - 69 / 100.
Proof.
  apply pos_sides_exp. rewrite exp_ln by lra. generalize (@exp_below_power 100 (69 / 10000)).
  replace (_ * (69 / 10000)) with (69 / 100) by (cbn; lra). lra.
Qed.
Lemma ln2_below : 0 < 7 / 10 - ln 2.
Proof.
  apply pos_sides_exp. rewrite exp_ln by lra. generalize (@exp_above_power 100 (7 / 1000)).
  replace (_ * (7 / 1000)) with (7 / 10) by (cbn; lra). lra.
Qed.
Lemma e_above : 0 < exp 1 - 27 / 10.
Proof. generalize (@exp_above_power 100 (1 / 100)). replace (_ * (1 / 100)) with 1 by (cbn; lra). lra. Qed.
Lemma e_below : 0 < 11 / 4 - exp 1.
Proof. generalize (@exp_below_power 100 (1 / 100)). replace (_ * (1 / 100)) with 1 by (cbn; lra). lra. Qed.
Lemma pi_bounds : 333 / 106 < PI < 355 / 113.
Proof. generalize (PI_2_3_7_ineq 4). unfold sum_f_R0, tg_alt, PI_2_3_7_tg, Ratan_seq. cbn. lra. Qed.
Lemma pi_above : 0 < PI - 333 / 106. Proof. generalize pi_bounds. lra. Qed.
Lemma pi_below : 0 < 355 / 113 - PI. Proof. generalize pi_bounds. lra. Qed.
Lemma atan_above u : 0 < atan u + 355 / 226. Proof. generalize (atan_bound u) pi_bounds. lra. Qed.
Lemma atan_below u : 0 < 355 / 226 - atan u. Proof. generalize (atan_bound u) pi_bounds. lra. Qed.
