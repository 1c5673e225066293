<h1>Lockstep</h1>
