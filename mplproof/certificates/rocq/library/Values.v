(* The value of each operation from the values of its arguments, and the relations between values. *)
Require Import Lia Classical.
From Mplproof Require Export Algebra.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

(* Conversion unfolds a derived operation, such as vKL, before any of these. *)
Global Strategy 100 [vneg vadd vmul vinv vabs vmax vfloor vexp vln vsqrt vpow vrelent vfinite vsin vcos vatan
                     vasin verfc vgamma vbinomial fold_range vdiff vlt veq].
Global Strategy 50 [vdiv vmin vle vne].

Ltac compute_value :=
  intros; subst; unfold vdiv, vmin, vsub, scale_infinity; cbn; unfold scale_infinity;
  repeat match goal with |- context [if ?c then _ else _] => destruct c; cbn; try (exfalso; lra) end;
  try reflexivity.

Lemma the_real_unique (P : R -> Prop) x : P x -> (forall y, P y -> y = x) -> the_real P = Fin x.
Proof.
  intros X U. assert (B : is_upper_bound P x) by (intros y Y; right; auto).
  unfold the_real. destruct ClassicalDedekindReals.sig_not_dec as [H|[]]; [|split; now exists x].
  destruct completeness as (y & A & L). cbn. f_equal. apply Rle_antisym; auto.
Qed.
Lemma Int_part_IZR n : Int_part (IZR n) = n.
Proof. unfold Int_part. rewrite <- (tech_up (IZR n) (n + 1)); [lia | |]; rewrite plus_IZR; lra. Qed.
Lemma if_integer_IZR n f a : if_integer (IZR n) f a = f n.
Proof. unfold if_integer. rewrite Int_part_IZR. now destruct Req_EM_T. Qed.

Definition is_finite a := exists x, a = Fin x.
Definition is_integral a := exists n, a = Fin (IZR n).

(* Finite values. *)
Lemma val_cast a x y : a = Fin x -> x = y -> a = Fin y. Proof. congruence. Qed.
Lemma val_leaf x : Fin x = Fin x. Proof. easy. Qed.
Lemma val_pinned x y : x = y -> Fin x = Fin y. Proof. congruence. Qed.
Lemma val_add a b x y : a = Fin x -> b = Fin y -> vadd a b = Fin (x + y). Proof. compute_value. Qed.
Lemma val_sub a b x y : a = Fin x -> b = Fin y -> vadd a (vneg b) = Fin (x - y). Proof. compute_value. Qed.
Lemma val_mul a b x y : a = Fin x -> b = Fin y -> vmul a b = Fin (x * y). Proof. compute_value. Qed.
Lemma val_neg a x : a = Fin x -> vneg a = Fin (- x). Proof. compute_value. Qed.
Lemma val_inv a x : a = Fin x -> x <> 0 -> vinv a = Fin (1 / x). Proof. compute_value. f_equal. lra. Qed.
Lemma val_div a b x y : a = Fin x -> b = Fin y -> y <> 0 -> vdiv a b = Fin (x / y). Proof. compute_value. Qed.
Lemma val_finite a x : a = Fin x -> vfinite a = Fin x. Proof. compute_value. Qed.
Lemma val_exp a x : a = Fin x -> vexp a = Fin (exp x). Proof. compute_value. Qed.
Lemma val_sin a x : a = Fin x -> vsin a = Fin (sin x). Proof. compute_value. Qed.
Lemma val_cos a x : a = Fin x -> vcos a = Fin (cos x). Proof. compute_value. Qed.
Lemma val_atan a x : a = Fin x -> vatan a = Fin (atan x). Proof. compute_value. Qed.
Lemma val_ln a x : a = Fin x -> 0 < x -> vln a = Fin (ln x). Proof. compute_value. Qed.
Lemma val_sqrt a x : a = Fin x -> 0 < x -> vsqrt a = Fin (root 2 x).
Proof. compute_value. now rewrite sqrt_root. Qed.
Lemma val_sqrt_zero a : a = Fin 0 -> vsqrt a = Fin 0. Proof. compute_value. now rewrite sqrt_0. Qed.
Lemma val_asin a x : a = Fin x -> 0 < 1 - x * x -> vasin a = Fin (atan (x / root 2 (1 - x * x))).
Proof.
  intros -> P. cbn. destruct Rle_dec as [|[]]; [|split_Rabs; nra]. now rewrite asin_atan, <- sqrt_root by nra.
Qed.
Lemma val_asin_one a : a = Fin 1 -> vasin a = Fin (PI / 2).
Proof. intros ->. cbn. destruct Rle_dec as [|[]]; [now rewrite asin_1 | split_Rabs; lra]. Qed.
Lemma val_asin_minus_one a : a = Fin (-1) -> vasin a = Fin (- (PI / 2)).
Proof. intros ->. cbn. destruct Rle_dec as [|[]]; [now rewrite <- asin_1, <- asin_opp | split_Rabs; lra]. Qed.
Lemma val_abs_pos a x : a = Fin x -> 0 <= x -> vabs a = Fin x.
Proof. compute_value. f_equal. split_Rabs; lra. Qed.
Lemma val_abs_neg a x : a = Fin x -> 0 <= - x -> vabs a = Fin (- x).
Proof. compute_value. f_equal. split_Rabs; lra. Qed.
Ltac compute_maximum := compute_value; f_equal; unfold Rmax; destruct Rle_dec; lra.
Lemma val_max_right a b x y : a = Fin x -> b = Fin y -> 0 <= y - x -> vmax a b = Fin y.
Proof. compute_maximum. Qed.
Lemma val_max_left a b x y : a = Fin x -> b = Fin y -> 0 <= x - y -> vmax a b = Fin x.
Proof. compute_maximum. Qed.
Lemma val_floor n a x : a = Fin x -> 0 <= x - IZR n -> 0 < IZR n + 1 - x -> vfloor a = Fin (IZR n).
Proof.
  intros -> L U. cbn. do 2 f_equal. unfold Int_part. rewrite <- (tech_up x (n + 1)); [lia | |]; rewrite plus_IZR; lra.
Qed.
Lemma val_floor_integral a x : a = Fin x -> is_integral a -> vfloor a = Fin x.
Proof. intros <- [n ->]. cbn. now rewrite Int_part_IZR. Qed.
Lemma val_pow a b x y : a = Fin x -> b = Fin y -> 0 < x -> vpow a b = Fin (exp (y * ln x)).
Proof. compute_value. Qed.
Lemma val_pow_zero a b y : a = Fin 0 -> b = Fin y -> 0 < y -> vpow a b = Fin 0. Proof. compute_value. Qed.
Lemma val_pow_natural n a b x : a = Fin x -> b = Fin (IZR (Z.of_nat n)) -> vpow a b = Fin (x ^ n).
Proof.
  intros -> ->. unfold vpow. rewrite if_integer_IZR, <- pow_powerRZ, <- INR_IZR_INZ.
  destruct Rlt_dec; [now rewrite <- Rpower_pow|]. destruct (Req_EM_T x 0) as [->|]; [|easy].
  destruct n as [|n]; [compute_value|]. pose proof (lt_0_INR (S n) ltac:(lia)).
  destruct Rlt_dec; [|easy]. cbn. f_equal. ring.
Qed.
Lemma val_pow_negative n a b x : a = Fin x -> b = Fin (- IZR (Z.of_nat n)) -> x <> 0 -> vpow a b = Fin (1 / x ^ n).
Proof.
  intros -> -> N. unfold vpow. rewrite <- opp_IZR, if_integer_IZR.
  replace (1 / x ^ n) with (powerRZ x (- Z.of_nat n)) by (rewrite powerRZ_neg', <- pow_powerRZ; lra).
  destruct Rlt_dec; [now rewrite powerRZ_Rpower|]. now destruct Req_EM_T.
Qed.
Arguments val_pow_natural n [a b x].
Arguments val_pow_negative n [a b x].
Arguments val_floor n [a x].
Lemma val_relent a b p q : a = Fin p -> b = Fin q -> 0 < p -> 0 < q -> vrelent a b = Fin (p * (ln p - ln q)).
Proof. compute_value. Qed.
Lemma val_relent_zero a b q : a = Fin 0 -> b = Fin q -> 0 <= q -> vrelent a b = Fin 0. Proof. compute_value. Qed.

(* Infinite and undefined values. The last premise of the first two holds by computation. *)
Lemma special_unary (f : value -> value) c a x : a = x -> f x = c -> f a = c. Proof. congruence. Qed.
Lemma special_binary (f : value -> value -> value) c a b x y : a = x -> b = y -> f x y = c -> f a b = c.
Proof. congruence. Qed.
Arguments special_unary f c [a x].
Arguments special_binary f c [a b x y].
Lemma scale_by_positive x c : 0 < x -> scale_infinity x c = c. Proof. compute_value. Qed.
Lemma scale_by_negative x c : 0 < - x -> scale_infinity x c = vneg c. Proof. compute_value. Qed.
Lemma scale_by_zero c : scale_infinity 0 c = Undefined. Proof. compute_value. Qed.
Lemma inf_relent a b p : a = Fin p -> b = Fin 0 -> 0 < p -> vrelent a b = PosInf. Proof. compute_value. Qed.
Lemma inf_pow_base a b y : a = PosInf -> b = Fin y -> 0 < y -> vpow a b = PosInf. Proof. compute_value. Qed.
Lemma inf_pow_exponent a b x c : a = Fin x -> b = PosInf \/ b = NegInf -> vexp (vmul b (vln a)) = c -> vpow a b = c.
Proof. now intros -> [-> | ->]. Qed.
Lemma undefined_inv a : a = Fin 0 -> vinv a = Undefined. Proof. compute_value. Qed.
Lemma undefined_ln a x : a = Fin x -> 0 <= - x -> vln a = Undefined. Proof. compute_value. Qed.
Lemma undefined_sqrt a x : a = Fin x -> 0 < - x -> vsqrt a = Undefined. Proof. compute_value. Qed.
Lemma undefined_asin a x : a = Fin x -> 0 < x * x - 1 -> vasin a = Undefined.
Proof. intros -> P. cbn. destruct Rle_dec; [exfalso; split_Rabs; nra | easy]. Qed.
Lemma undefined_pow_zero a b y : a = Fin 0 -> b = Fin y -> 0 < - y -> vpow a b = Undefined.
Proof. compute_value. Qed.
Lemma undefined_pow_fraction n a b x y :
  a = Fin x -> b = Fin y -> 0 < - x -> 0 < y - IZR n -> 0 < IZR n + 1 - y -> vpow a b = Undefined.
Proof.
  intros -> -> P L U. injection (val_floor n (val_leaf y) (pos_weaken L) U) as F.
  unfold vpow, if_integer. rewrite F. compute_value.
Qed.
Arguments undefined_pow_fraction n [a b x y].
Lemma undefined_relent_left a b p q : a = Fin p -> b = Fin q -> 0 < - p -> vrelent a b = Undefined.
Proof. compute_value. Qed.
Lemma undefined_relent_right a b p q : a = Fin p -> b = Fin q -> 0 < - q -> vrelent a b = Undefined.
Proof. compute_value. Qed.

(* Relations, from the sign of the difference of their sides and back. *)
Lemma vle_finite x y : vle (Fin x) (Fin y) <-> x <= y.
Proof. split; [intros [L|[_ [= E]]]; cbn in *; lra | intros [L| ->]; [now left | now right]]. Qed.
Lemma veq_finite x y : veq (Fin x) (Fin y) <-> x = y.
Proof. split; [now intros [_ [= E]] | now intros ->]. Qed.
Ltac compute_relation := rewrite ?vle_finite, ?veq_finite in *; unfold vne in *; cbn [vlt] in *.
Ltac prove_relation := intros -> ->; compute_relation; lra.
Lemma intro_lt a b x y : a = Fin x -> b = Fin y -> 0 < y - x -> vlt a b. Proof. prove_relation. Qed.
Lemma intro_le a b x y : a = Fin x -> b = Fin y -> 0 <= y - x -> vle a b. Proof. prove_relation. Qed.
Lemma intro_eq a b x y : a = Fin x -> b = Fin y -> y - x = 0 -> veq a b. Proof. prove_relation. Qed.
Lemma intro_ne a b x y : a = Fin x -> b = Fin y -> y - x <> 0 -> vne a b. Proof. prove_relation. Qed.
Lemma elim_lt a b x y : a = Fin x -> b = Fin y -> vlt a b -> 0 < y - x. Proof. prove_relation. Qed.
Lemma elim_le a b x y : a = Fin x -> b = Fin y -> vle a b -> 0 <= y - x. Proof. prove_relation. Qed.
Lemma elim_eq a b x y : a = Fin x -> b = Fin y -> veq a b -> y - x = 0. Proof. prove_relation. Qed.
Lemma elim_ne a b x y : a = Fin x -> b = Fin y -> vne a b -> y - x <> 0. Proof. prove_relation. Qed.
Lemma zero_by_signs a : 0 <= a -> 0 <= - a -> a = 0. Proof. lra. Qed.
Lemma special_relation (relation : value -> value -> Prop) a b x y : a = x -> b = y -> relation x y -> relation a b.
Proof. congruence. Qed.
Arguments special_relation relation [a b x y].
Ltac decide_special := cbn beta; unfold vle, vne, veq; cbn [vlt]; intuition discriminate.
