(* The value of `vdiff`, by the chain rule. *)
Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Rcomplements Hierarchy Continuity Derive.
From Mplproof Require Import Values Calculus.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

Variant is_slope (f : value -> value) (x d : R) : Prop :=
  Slope g (_ : locally x (fun t => f (Fin t) = Fin (g t))) (_ : has_derivative g x d).

Lemma val_diff f x d : is_slope f x d -> vdiff f (Fin x) = Fin d.
Proof.
  intros [g L [D]]. apply the_real_unique.
  - destruct L as [radius L]. exists g, radius. split; [apply cond_pos | now split].
  - intros e (h & radius & P & H & E). apply (uniqueness_limite g x); [|easy].
    apply is_derive_Reals. apply is_derive_Reals in E. revert E. apply is_derive_ext_loc.
    assert (K : locally x (fun t => f (Fin t) = Fin (h t))) by now exists (mkposreal _ P).
    generalize (filter_and _ _ L K). apply filter_imp. intros t []. congruence.
Qed.
Arguments val_diff f [x d].

Lemma slope_cast f x a b : is_slope f x a -> a = b -> is_slope f x b. Proof. congruence. Qed.
Lemma slope_const x a u : a = Fin u -> is_slope (fun _ => a) x 0.
Proof. intro. exists (fun _ => u); [now apply filter_forall | apply d_const]. Qed.
Lemma slope_var x : is_slope (fun w => w) x 1.
Proof. exists (fun t => t); [now apply filter_forall | apply d_var]. Qed.
Lemma continuous_near g x d (P : R -> Prop) : has_derivative g x d -> locally (g x) P -> locally x (fun t => P (g t)).
Proof. intros [D]. apply continuity_pt_filterlim, derivable_continuous_pt. now exists d. Qed.
Lemma value_at_center f g x u : locally x (fun t => f (Fin t) = Fin (g t)) -> f (Fin x) = Fin u -> g x = u.
Proof. intros L%locally_singleton. congruence. Qed.
Lemma slope_compose (operation : value -> value) h f x a u e :
  is_slope f x a -> f (Fin x) = Fin u -> locally u (fun t => operation (Fin t) = Fin (h t)) ->
  has_derivative h u e -> is_slope (fun w => operation (f w)) x (e * a).
Proof.
  intros [g L D] <-%(value_at_center L) H [E]. exists (fun t => h (g t)).
  - generalize (filter_and _ _ L (continuous_near D H)). apply filter_imp. now intros t [-> ->].
  - destruct D as [D]. split. exact (derivable_pt_lim_comp _ _ _ _ _ D E).
Qed.
Lemma slope_value f x a : is_slope f x a -> exists u, f (Fin x) = Fin u.
Proof. intros [g L%locally_singleton _]. eauto. Qed.
Lemma near_positive u (P : R -> Prop) : 0 < u -> (forall t, 0 < t -> P t) -> locally u P.
Proof. intros U H. generalize (open_gt 0 u U). now apply filter_imp. Qed.

Section Rules.
  Variables (f g : value -> value) (x a b : R).
  Hypothesis F : is_slope f x a.
  Lemma slope_add : is_slope g x b -> is_slope (fun w => vadd (f w) (g w)) x (a + b).
  Proof.
    destruct F as [p P DP]. intros [q Q DQ]. eexists; [|exact (d_add DP DQ)].
    generalize (filter_and _ _ P Q). apply filter_imp. now intros t [-> ->].
  Qed.
  Lemma slope_mul u v : is_slope g x b -> f (Fin x) = Fin u -> g (Fin x) = Fin v ->
    is_slope (fun w => vmul (f w) (g w)) x (a * v + u * b).
  Proof.
    destruct F as [p P DP]. intros [q Q DQ] <-%(value_at_center P) <-%(value_at_center Q).
    eexists; [|exact (d_mul DP DQ)]. generalize (filter_and _ _ P Q). apply filter_imp. now intros t [-> ->].
  Qed.
  Lemma slope_neg : is_slope (fun w => vneg (f w)) x (- a).
  Proof. destruct F as [p P D]. eexists; [|exact (d_neg D)]. revert P. apply filter_imp. now intros t ->. Qed.
  Lemma slope_finite : is_slope (fun w => vfinite (f w)) x a.
  Proof. destruct F as [p P D]. eexists; [|exact D]. revert P. apply filter_imp. now intros t ->. Qed.
  Lemma slope_inv u : f (Fin x) = Fin u -> u <> 0 -> is_slope (fun w => vinv (f w)) x (- (1) / (u * u) * a).
  Proof.
    intros U N. apply (@slope_compose vinv (fun t => 1 / t) _ _ _ _ _ F U).
    - generalize (open_neq 0 u N). apply filter_imp. intros. now apply val_inv.
    - apply (d_cast (d_div (d_const 1 u) (d_var u) N)). now field.
  Qed.
  Lemma slope_ln u : f (Fin x) = Fin u -> 0 < u -> is_slope (fun w => vln (f w)) x (1 / u * a).
  Proof.
    intros U P. refine (slope_compose F U _ (d_ln (d_var u) P)). apply (near_positive P). intros. now apply val_ln.
  Qed.
  Lemma slope_sqrt u r : f (Fin x) = Fin u -> 0 < u -> vsqrt (f (Fin x)) = Fin r ->
    is_slope (fun w => vsqrt (f w)) x (r / (2 * u) * a).
  Proof.
    intros U P. rewrite (val_sqrt U P). intros [= <-]. apply (@slope_compose vsqrt (root 2) _ _ _ _ _ F U).
    - apply (near_positive P). intros. now apply val_sqrt.
    - apply (d_cast (d_root 2 (d_var u) P)). cbn. field. lra.
  Qed.
  Ltac apply_total_rule operation derivative :=
    let u := fresh in let U := fresh in
    destruct (slope_value F) as [u U]; rewrite U; intros [= <-];
    eapply (@slope_compose operation _ _ _ _ _ _ F U);
    [apply filter_forall; reflexivity | apply (d_cast (derivative _ _ _ (d_var u))); ring].
  Lemma slope_exp r : vexp (f (Fin x)) = Fin r -> is_slope (fun w => vexp (f w)) x (r * a).
  Proof. apply_total_rule vexp @d_exp. Qed.
  Lemma slope_sin r : vcos (f (Fin x)) = Fin r -> is_slope (fun w => vsin (f w)) x (r * a).
  Proof. apply_total_rule vsin @d_sin. Qed.
  Lemma slope_cos r : vsin (f (Fin x)) = Fin r -> is_slope (fun w => vcos (f w)) x (- r * a).
  Proof. apply_total_rule vcos @d_cos. Qed.
  Lemma slope_atan u r : f (Fin x) = Fin u -> 1 + u * u = r -> is_slope (fun w => vatan (f w)) x (1 / r * a).
  Proof.
    intros U E. apply (@slope_compose vatan atan _ _ _ _ _ F U); [now apply filter_forall|].
    apply (d_cast (d_atan (d_var u) E)). ring.
  Qed.
  Lemma slope_power n u c : f (Fin x) = Fin u -> c = Fin (IZR (Z.of_nat (S n))) ->
    is_slope (fun w => vpow (f w) c) x (IZR (Z.of_nat (S n)) * u ^ n * a).
  Proof.
    intros U C. apply (@slope_compose (fun w => vpow w c) (fun t => t ^ S n) _ _ _ _ _ F U).
    - apply filter_forall. intro. now apply val_pow_natural.
    - apply (d_cast (d_pow n (d_var u))). ring.
  Qed.
  Lemma slope_relent_zero c u : c = Fin 0 -> f (Fin x) = Fin u -> 0 < u -> is_slope (fun w => vrelent c (f w)) x 0.
  Proof.
    intros C U P. rewrite <- (Rmult_0_l a). refine (@slope_compose (vrelent c) _ _ _ _ _ _ F U _ (d_const 0 u)).
    apply (near_positive P). intros t T. exact (val_relent_zero C eq_refl (pos_weaken T)).
  Qed.
End Rules.

Lemma slope_pow_natural n f x a u c : is_slope f x a -> f (Fin x) = Fin u -> c = Fin (IZR (Z.of_nat (S n))) ->
  is_slope (fun w => vpow (f w) c) x (IZR (Z.of_nat (S n)) * u ^ n * a).
Proof. intro F. exact (@slope_power _ _ _ F n u c). Qed.
Arguments slope_pow_natural n [f x a u c].
Lemma slope_pow f g x a b u v r l : is_slope f x a -> is_slope g x b -> f (Fin x) = Fin u -> g (Fin x) = Fin v ->
  vpow (f (Fin x)) (g (Fin x)) = Fin r -> 0 < u -> vln (f (Fin x)) = Fin l ->
  is_slope (fun w => vpow (f w) (g w)) x (r * (b * l + v * a / u)).
Proof.
  intros [p P DP] [q Q DQ] U V E L. rewrite (val_pow U V L) in E. rewrite (val_ln U L).
  injection E as <-. intros [= <-]. apply (value_at_center P) in U. apply (value_at_center Q) in V. subst.
  exists (fun t => exp (q t * ln (p t))); [|apply (d_cast (d_exp (d_mul DQ (d_ln DP L)))); field; lra].
  generalize (filter_and _ _ (filter_and _ _ P Q) (continuous_near DP (open_gt 0 _ L))). apply filter_imp.
  intros t [[? ?] ?]. now apply val_pow.
Qed.
Lemma slope_relent f g x a b u v r : is_slope f x a -> is_slope g x b -> f (Fin x) = Fin u -> g (Fin x) = Fin v ->
  vrelent (f (Fin x)) (g (Fin x)) = Fin r -> 0 < u -> 0 < v ->
  is_slope (fun w => vrelent (f w) (g w)) x (a * r / u + a - u * b / v).
Proof.
  intros [p P DP] [q Q DQ] U V E L K. rewrite (val_relent U V L K) in E. injection E as <-.
  apply (value_at_center P) in U. apply (value_at_center Q) in V. subst.
  exists (fun t => p t * (ln (p t) - ln (q t)));
    [|apply (d_cast (d_mul DP (d_sub (d_ln DP L) (d_ln DQ K)))); field; lra].
  generalize (filter_and _ _ (filter_and _ _ P Q)
                (filter_and _ _ (continuous_near DP (open_gt 0 _ L)) (continuous_near DQ (open_gt 0 _ K)))).
  apply filter_imp. intros t [[? ?] [? ?]]. now apply val_relent.
Qed.
