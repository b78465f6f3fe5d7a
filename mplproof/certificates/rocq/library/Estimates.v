(* Replacement of a term by a bound, under functions that are monotone in it. *)
From Mplproof Require Import Logic.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

(* Only KL gives an infinity, so a formula without it is finite or undefined. *)
Definition not_infinite a := match a with PosInf | NegInf => False | _ => True end.
Lemma finite_not_infinite a : is_finite a -> not_infinite a. Proof. now intros [x ->]. Qed.
Lemma not_infinite_real P : not_infinite (the_real P).
Proof. unfold the_real. now destruct ClassicalDedekindReals.sig_not_dec. Qed.
Definition keeps_finite f := forall a, not_infinite a -> not_infinite (f a).
Definition keeps_finite_binary f := forall a b, not_infinite a -> not_infinite b -> not_infinite (f a b).
Ltac split_conditions :=
  unfold if_integer; repeat match goal with |- context [if ?c then _ else _] => destruct c end.
Ltac prove_keeps_finite :=
  first [intros [] [] A B | intros [] A]; try easy; cbn; split_conditions; try easy; try apply not_infinite_real.
Lemma keeps_add : keeps_finite_binary vadd. Proof. prove_keeps_finite. Qed.
Lemma keeps_mul : keeps_finite_binary vmul. Proof. prove_keeps_finite. Qed.
Lemma keeps_max : keeps_finite_binary vmax. Proof. prove_keeps_finite. Qed.
Lemma keeps_pow : keeps_finite_binary vpow. Proof. prove_keeps_finite. Qed.
Lemma keeps_gamma : keeps_finite vgamma. Proof. prove_keeps_finite. Qed.
Lemma keeps_inv : keeps_finite vinv. Proof. prove_keeps_finite. Qed.
Lemma keeps_binomial : keeps_finite_binary vbinomial.
Proof.
  intros [] [] A B; try easy. unfold vbinomial, zero_if_negative_integer. split_conditions; try easy;
    repeat first [apply keeps_mul | apply keeps_inv | apply keeps_gamma]; exact I.
Qed.
Lemma keeps_H : keeps_finite vH. Proof. intros [] A; try easy. unfold vH. now compute_value. Qed.
Lemma keeps_fold operation e f a b :
  keeps_finite_binary operation -> keeps_finite f -> not_infinite (fold_range operation (Fin e) f a b).
Proof.
  intros O F. destruct a, b; try easy. unfold fold_range. split_conditions; try easy.
  induction (Z.to_nat _); [easy|]. now apply O, F.
Qed.
Lemma keeps_diff f a : not_infinite (vdiff f a). Proof. destruct a; try easy. apply not_infinite_real. Qed.
Lemma keeps_unary (f : value -> value) a : keeps_finite f -> not_infinite a -> not_infinite (f a). Proof. auto. Qed.
Ltac prove_not_infinite :=
  cbn beta;
  lazymatch goal with
  | |- not_infinite (Fin _) => exact I
  | |- not_infinite (vadd _ _) => apply keeps_add; prove_not_infinite
  | |- not_infinite (vmul _ _) => apply keeps_mul; prove_not_infinite
  | |- not_infinite (vmax _ _) => apply keeps_max; prove_not_infinite
  | |- not_infinite (vpow _ _) => apply keeps_pow; prove_not_infinite
  | |- not_infinite (vbinomial _ _) => apply keeps_binomial; prove_not_infinite
  | |- not_infinite (vH _) => apply keeps_H; prove_not_infinite
  | |- not_infinite (vdiff _ _) => apply keeps_diff
  | |- not_infinite (vsum _ _ _) => apply (keeps_fold _ _ _ keeps_add); intros ? ?; prove_not_infinite
  | |- not_infinite (vprod _ _ _) => apply (keeps_fold _ _ _ keeps_mul); intros ? ?; prove_not_infinite
  | |- not_infinite (?f _ _) => unfold f at 1; prove_not_infinite
  | |- not_infinite (?f ?a) =>
      lazymatch f with
      | vtan => unfold f at 1 | vacos => unfold f at 1 | vsinh => unfold f at 1 | vcosh => unfold f at 1
      | vtanh => unfold f at 1 | vasinh => unfold f at 1 | vacosh => unfold f at 1 | vatanh => unfold f at 1
      | verf => unfold f at 1 | vfactorial => unfold f at 1
      | _ => apply (@keeps_unary f a); [prove_keeps_finite|]
      end; prove_not_infinite
  | _ => assumption
  end.

(* `ordered strict a b`: both are undefined, or both are finite and a is below b. *)
Definition related (strict : bool) a b := if strict then vlt a b else vle a b.
Definition precedes (strict : bool) x y := if strict then x < y else x <= y.
Variant ordered (strict : bool) : value -> value -> Prop :=
  | BothUndefined : ordered strict Undefined Undefined
  | BothFinite x y (_ : precedes strict x y) : ordered strict (Fin x) (Fin y).
Variant comparable strict a b : Prop := Comparable (_ : a = Undefined /\ b = Undefined \/ related strict a b).

Lemma related_finite s x y : related s (Fin x) (Fin y) <-> precedes s x y.
Proof. destruct s; [easy | apply vle_finite]. Qed.
Lemma vlt_weaken a b : vlt a b -> vle a b. Proof. now left. Qed.
Ltac decide_order := unfold related, precedes in *; compute_relation; first [lra | nra | unfold vle, veq in *; cbn in *; intuition discriminate].
Lemma ordered_intro s a b : not_infinite a -> not_infinite b -> related s a b -> ordered s a b.
Proof. destruct a, b; try easy; intros _ _ L; try constructor; [..|now apply related_finite]; exfalso; destruct s; decide_order. Qed.
Lemma ordered_finite s a b : ordered s a b -> comparable s a b.
Proof. intros [|x y L%related_finite]; split; auto. Qed.
Lemma ordered_extended s a b : related s a b -> comparable s a b. Proof. split. auto. Qed.
Lemma related_transitive s p c a b r : implb c (s || p) = true -> related s a b -> related p b r -> related c a r.
Proof.
  intros E A B. destruct a, b; try (exfalso; destruct s; decide_order; fail);
    destruct r; try (exfalso; destruct p; decide_order; fail); destruct s, p, c; try discriminate; decide_order.
Qed.
Lemma replace_left p c s a b r : comparable s a b -> implb c (s || p) = true -> related p b r -> related c a r.
Proof. intros [[[-> ->]|A]] E B; [exfalso; destruct p, r; decide_order | exact (related_transitive E A B)]. Qed.
Lemma replace_right p c s a b l : comparable s a b -> implb c (p || s) = true -> related p l a -> related c l b.
Proof. intros [[[-> ->]|A]] E B; [exfalso; destruct p, l; decide_order | exact (related_transitive E B A)]. Qed.
Lemma related_product s a b : related s (Fin 0) a -> related s (Fin 0) b -> not_infinite a -> not_infinite b ->
  related s (Fin 0) (vmul a b).
Proof. intros A B. destruct a, b; try easy; intros _ _; cbn [vmul]; destruct s; decide_order. Qed.
Arguments ordered_intro s [a b].
Arguments ordered_extended s [a b].
Arguments replace_left p c [s a b r].
Arguments replace_right p c [s a b l].
Arguments related_product s [a b].

Lemma exp_precedes s x y : precedes s x y -> precedes s (exp x) (exp y).
Proof. destruct s; [apply exp_increasing | intros [L| ->]; [left; now apply exp_increasing | now right]]. Qed.
Lemma ln_precedes s x y : 0 < x -> precedes s x y -> precedes s (ln x) (ln y).
Proof. intro. destruct s; [now apply ln_increasing | intros [L| ->]; [left; now apply ln_increasing | now right]]. Qed.
Lemma inv_precedes s x y : 0 < x -> precedes s x y -> precedes s (/ y) (/ x).
Proof. destruct s; cbn; intros; [apply Rinv_lt_contravar; nra | now apply Rinv_le_contravar]. Qed.
Lemma precedes_weaken s x y : precedes s x y -> x <= y. Proof. destruct s; cbn; lra. Qed.

(* Leaves the case of finite x, y and z, with the order L of x and y and its weak form W. *)
Ltac reduce_unary := intros [|x y L]; [intros; constructor|]; pose proof (precedes_weaken L) as W.
Ltac reduce_binary c :=
  intros [|x y L] C; (destruct c as [|z| |]; try easy; try (intros; constructor; fail));
  [try (intros; unfold vdiv; cbn; split_conditions; constructor; fail)..];
  pose proof (precedes_weaken L) as W; cbn [vmul]; rewrite ?related_finite; compute_relation.
Ltac finish s := cbn; constructor; destruct s; decide_order.

Section Monotone.
  Variables (s : bool) (a b c : value).
  Lemma ordered_add_left : ordered s a b -> not_infinite c -> ordered s (vadd a c) (vadd b c).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_add_right : ordered s a b -> not_infinite c -> ordered s (vadd c a) (vadd c b).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_neg : ordered s a b -> ordered s (vneg b) (vneg a). Proof. reduce_unary. finish s. Qed.
  Lemma ordered_mul_left : ordered s a b -> not_infinite c -> related s (Fin 0) c -> ordered s (vmul a c) (vmul b c).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_mul_right : ordered s a b -> not_infinite c -> related s (Fin 0) c -> ordered s (vmul c a) (vmul c b).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_mul_left_reversed :
    ordered s a b -> not_infinite c -> related s (vmul (Fin 1) c) (Fin 0) -> ordered s (vmul b c) (vmul a c).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_mul_right_reversed :
    ordered s a b -> not_infinite c -> related s (vmul (Fin 1) c) (Fin 0) -> ordered s (vmul c b) (vmul c a).
  Proof. reduce_binary c. finish s. Qed.
  Lemma ordered_div_left : ordered s a b -> not_infinite c -> vlt (Fin 0) c -> ordered s (vdiv a c) (vdiv b c).
  Proof. reduce_binary c. intro P. pose proof (Rinv_0_lt_compat _ P). compute_value. finish s. Qed.
  Lemma ordered_div_left_reversed : ordered s a b -> not_infinite c -> vlt c (Fin 0) -> ordered s (vdiv b c) (vdiv a c).
  Proof. reduce_binary c. intro P. pose proof (Rinv_lt_0_compat _ P). compute_value. finish s. Qed.
  Lemma ordered_div_right :
    ordered s a b -> not_infinite c -> vlt (Fin 0) a -> related s c (Fin 0) -> ordered s (vdiv c a) (vdiv c b).
  Proof. reduce_binary c. intros P Q. pose proof (inv_precedes P L). compute_value. finish s. Qed.
  Lemma ordered_div_right_reversed :
    ordered s a b -> not_infinite c -> vlt (Fin 0) a -> related s (Fin 0) c -> ordered s (vdiv c b) (vdiv c a).
  Proof. reduce_binary c. intros P Q. pose proof (inv_precedes P L). compute_value. finish s. Qed.
  Ltac compare_exponents :=
    rewrite !(val_pow eq_refl eq_refl) by lra; constructor; apply exp_precedes; destruct s; decide_order.
  Lemma ordered_pow_left :
    ordered s a b -> not_infinite c -> vle (Fin 0) a -> related s (Fin 0) c -> ordered s (vpow a c) (vpow b c).
  Proof.
    reduce_binary c. intros [P|<-] Q; [pose proof (ln_precedes P L); compare_exponents|].
    pose proof (exp_pos (z * ln y)). pose proof (precedes_weaken Q).
    compute_value; constructor; subst; rewrite ?Rmult_0_l, ?exp_0; destruct s; decide_order.
  Qed.
  Lemma ordered_pow_left_reversed :
    ordered s a b -> not_infinite c -> vlt (Fin 0) a -> related s c (Fin 0) -> ordered s (vpow b c) (vpow a c).
  Proof. reduce_binary c. intros P Q. pose proof (ln_precedes P L). compare_exponents. Qed.
  Lemma ordered_pow_right :
    ordered s a b -> not_infinite c -> vlt (Fin 0) c -> related s (Fin 1) c -> ordered s (vpow c a) (vpow c b).
  Proof. reduce_binary c. intros P Q%(ln_precedes Rlt_0_1). rewrite ln_1 in Q. compare_exponents. Qed.
  Lemma ordered_pow_right_reversed :
    ordered s a b -> not_infinite c -> vlt (Fin 0) c -> related s c (Fin 1) -> ordered s (vpow c b) (vpow c a).
  Proof. reduce_binary c. intros P Q%(ln_precedes P). rewrite ln_1 in Q. compare_exponents. Qed.
  Lemma ordered_exp : ordered s a b -> ordered s (vexp a) (vexp b).
  Proof. reduce_unary. constructor. now apply exp_precedes. Qed.
  Lemma ordered_ln : ordered s a b -> vlt (Fin 0) a -> ordered s (vln a) (vln b).
  Proof. reduce_unary. compute_relation. compute_value. constructor. now apply ln_precedes. Qed.
  Lemma ordered_sqrt : ordered s a b -> vle (Fin 0) a -> ordered s (vsqrt a) (vsqrt b).
  Proof.
    reduce_unary. compute_relation. compute_value. constructor. destruct s; [now apply sqrt_lt_1_alt | now apply sqrt_le_1_alt].
  Qed.
  Lemma ordered_abs : ordered s a b -> vle (Fin 0) a -> ordered s (vabs a) (vabs b).
  Proof. reduce_unary. compute_relation. intro. cbn. rewrite !Rabs_pos_eq by lra. now constructor. Qed.
  Lemma ordered_floor : ordered false a b -> ordered false (vfloor a) (vfloor b).
  Proof.
    reduce_unary. constructor. apply IZR_le, Z.lt_succ_r, lt_IZR. rewrite succ_IZR.
    generalize (base_Int_part x) (base_Int_part y). lra.
  Qed.
  Ltac compare_extrema := reduce_binary c; cbn; constructor; cbn; unfold Rmax; repeat destruct Rle_dec; lra.
  Lemma ordered_max_left : ordered false a b -> not_infinite c -> ordered false (vmax a c) (vmax b c).
  Proof. compare_extrema. Qed.
  Lemma ordered_max_right : ordered false a b -> not_infinite c -> ordered false (vmax c a) (vmax c b).
  Proof. compare_extrema. Qed.
  Lemma ordered_min_left : ordered false a b -> not_infinite c -> ordered false (vmin a c) (vmin b c).
  Proof. compare_extrema. Qed.
  Lemma ordered_min_right : ordered false a b -> not_infinite c -> ordered false (vmin c a) (vmin c b).
  Proof. compare_extrema. Qed.
End Monotone.
Lemma ordered_ceil a b : ordered false a b -> ordered false (vceil a) (vceil b).
Proof. intro. now apply ordered_neg, ordered_floor, ordered_neg. Qed.
